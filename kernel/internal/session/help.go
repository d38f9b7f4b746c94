package session

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"fhelab/compiler/diag"
	"fhelab/compiler/interp"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/version"
	"fhelab/kernel/internal/cell"
	"fhelab/kernel/internal/render"
)

var groups = []string{"modules", "passes", "history", "running", "views", "output", "go", "other"}

var _ = define(command{name: "%help", group: "other", usage: "[COMMAND | PASS | OP]", offers: (*Session).topics,
	summary: "Lists the commands, or explains a command, a pass or an op.",
	run: func(c *call) error {
		if len(c.Words) == 0 {
			return c.show(overview())
		}
		word := c.Words[0]
		if d := c.help(c.ctx, word.Text); d != nil {
			return c.show(d)
		}
		return diag.Errorf(word.Pos, "no command, pass or op is called '%.60s'", word.Text).
			WithHint("%s", diag.Suggest(word.Text, c.topics(), "%help lists the commands, and %passes the passes"))
	}})

func commandsOf(group string) (list []*command) {
	for _, name := range commandNames() {
		if commands[name].group == group {
			list = append(list, commands[name])
		}
	}
	return list
}

func overview() *render.Doc {
	table := render.Table{Header: []string{"", "command", "does"}}
	for _, group := range groups {
		for _, c := range commandsOf(group) {
			table.Add(render.Toned{Tone: render.Faint, Text: group}, strings.TrimSpace(c.name+" "+c.usage), c.summary)
			group = ""
		}
	}
	return new(render.Doc).Line(render.Normal, "A cell holds MLIR, lines of commands, or Go under %%%%go. Running a cell again starts where it first did.").Table(table)
}

func opNames() (names []string) {
	for _, def := range ir.Defs() {
		names = append(names, def.Name)
	}
	return names
}

func (s *Session) topics() []string { return slices.Concat(commandNames(), s.passFlags(), opNames()) }

// help explains a topic, or gives nil.
func (s *Session) help(ctx context.Context, topic string) *render.Doc {
	topic, _, _ = strings.Cut(topic, "=")
	bare := strings.TrimLeft(topic, "-")
	for _, name := range []string{topic, "%" + topic, "%%" + topic} {
		if c := lookupCommand(name); c != nil {
			return new(render.Doc).Title("%s", strings.TrimSpace(c.name+" "+c.usage)).Line(render.Normal, "%s", strings.TrimSpace(c.summary+" "+c.details))
		}
	}
	if i := slices.IndexFunc(s.golang.passes, func(p *pass.Pass) bool { return p.Name == bare }); i >= 0 {
		return passHelp(ctx, s.golang.passes[i])
	}
	if p := pass.Lookup(bare); p != nil {
		return passHelp(ctx, p)
	}
	if def := ir.Lookup(topic); def != nil {
		return opHelp(def)
	}
	if def := ir.LookupAttr(topic); def != nil {
		return new(render.Doc).Title("%s", topic).Line(render.Normal, "%s", def.Doc)
	}
	return nil
}

func paragraph(text string) string { return strings.Join(strings.Fields(text), " ") }

// optionsOf lists a pass's options, and for a pipeline also its steps and their options.
func optionsOf(p *pass.Pass) (options []pass.Option, steps []string) {
	options = p.Options()
	if !p.IsPipeline() {
		return options, nil
	}
	plan, _ := pass.ParseFlags([]string{p.Name}) // a test holds that every pipeline expands
	for _, inv := range plan {
		steps = append(steps, inv.Flag())
		for _, option := range inv.Pass.Options() {
			if !slices.ContainsFunc(options, func(o pass.Option) bool { return o.Name == option.Name }) {
				options = append(options, option)
			}
		}
	}
	return options, steps
}

func passHelp(ctx context.Context, p *pass.Pass) *render.Doc {
	d := new(render.Doc).Title("--%s", strings.Join(append([]string{p.Name}, p.Aliases...), ", --")).Line(render.Normal, "%s", paragraph(p.Doc))
	options, steps := optionsOf(p)
	if steps != nil {
		d.Line(render.Faint, "steps: %s", strings.Join(steps, " "))
	}
	table := render.Table{Header: []string{"option", "default", "meaning"}}
	for _, option := range options {
		table.Add(option.Name, option.Default, option.Help)
	}
	if len(options) > 0 {
		d.Table(table)
	}
	ctx = diag.Listen(ctx, diag.Listener{})
	if before, err := p.ExampleInput(ctx); err == nil && p.Example != "" {
		if after, err := pass.Run(ctx, before, pass.Inputs{}, p.Name); err == nil {
			const rest = "run the example"
			d.Fold("example", new(render.Doc).Listing(listing(before, rest)).Line(render.Normal, "becomes").Listing(listing(after, rest)))
		}
	}
	return d
}

func opHelp(def *ir.Def) *render.Doc {
	d := new(render.Doc).Title("%s", def.Name).Line(render.Normal, "%s", paragraph(def.Doc)).Line(render.Faint, "%s", def.Sig)
	if def.Attrs != "" {
		d.Line(render.Faint, "attributes: %s", def.Attrs)
	}
	for _, example := range interp.Examples(def) {
		d.Listing(render.Code("mlir", example.Program()+"\n// gives "+example.Want, ""))
	}
	return d
}

var _ = define(command{name: "%version", group: "other", summary: "Shows the versions of fhelab and Go.",
	run: func(c *call) error {
		if err := c.parse(0, 0); err != nil {
			return err
		}
		return c.show(new(render.Doc).Line(render.Normal, "%s", cell.Varies("fhelab "+version.String()+", "+runtime.Version())))
	}})
