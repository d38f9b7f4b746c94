package session

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"fhelab/kernel/internal/render"
)

var _ = define(command{name: "%set", group: "other", usage: "[NAME VALUE]",
	summary: "Gives ${NAME} a value in later commands and IR; 'fhelab run -p NAME=VALUE' overrides it.",
	details: "The value is the rest of the line. Without arguments it lists the values.",
	run: func(c *call) error {
		if len(c.Words) == 0 {
			table, settings := render.Table{Header: []string{"name", "value"}}, c.settings()
			for _, name := range slices.Sorted(maps.Keys(settings)) {
				table.Add(name, settings[name])
			}
			return c.show(new(render.Doc).Table(table))
		}
		parts := regexp.MustCompile(`(?s)^\s*([A-Za-z_][\w-]*)(?:\s*=\s*|\s+)(\S.*?)\s*$`).FindStringSubmatch(c.rest().Text)
		if parts == nil {
			return c.misuse(c.Pos, "expected a name and a value")
		}
		if c.state.settings[parts[1]] = parts[2]; len(c.Words) == 2 && strings.ContainsAny(parts[2][:1], `"'`) {
			c.state.settings[parts[1]] = c.Words[1].Text
		}
		return nil
	}})

// settings gives the values of %set, under those of the command line.
func (s *Session) settings() map[string]string {
	all := maps.Clone(s.state.settings)
	maps.Copy(all, s.options.Settings)
	return all
}
