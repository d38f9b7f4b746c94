package params

import (
	"cmp"
	"math"
	"strings"

	"fhelab/compiler/analysis/level"
	"fhelab/compiler/analysis/noise"
	"fhelab/compiler/analysis/ranges"
	"fhelab/compiler/diag"
	"fhelab/compiler/dialect/fn"
	"fhelab/compiler/dialect/lwe"
	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/passes/internal/bare"
)

// modelOptions is the option that picks a noise model.
type modelOptions struct {
	NoiseModel string `name:"noise-model" help:"for BGV and BFV: average-case (the default) or worst-case"`
	HEIRModel  string `name:"model" help:"noise-model, by HEIR's names: those with worst or kpz21 in them are the worst case"`
}

// apply records the model in the module, and reports whether it is the worst-case one.
func (o modelOptions) apply(m *ir.Module) (worst bool, err error) {
	switch name := cmp.Or(o.NoiseModel, o.HEIRModel); {
	case name == "":
	case name == "worst" || name == noise.WorstCase || strings.Contains(name, "-noise-") && (strings.Contains(name, "worst") || strings.Contains(name, "kpz21")):
		m.Top.SetAttr(noise.ModelAttr, ir.StringAttr(noise.WorstCase))
	case name == "average" || name == "average-case" || strings.Contains(name, "-noise-"):
		m.Top.SetAttr(noise.ModelAttr, nil)
	default:
		return false, diag.Errorf(m.Top.Pos, "there is no noise model '%s'", name).WithHint("use average-case or worst-case")
	}
	return m.Top.Attr(noise.ModelAttr) != nil, nil
}

type validateOptions struct {
	modelOptions
	Annotate bool `name:"annotate-noise-bound" help:"also write noise.bound, as annotate-noise does"`
}

func init() {
	managed := []string{"--wrap-generic", "--secret-insert-mgmt-bgv"}
	info := func(name, doc string, after ...string) pass.Info {
		return pass.Info{Name: name, Doc: doc, Example: bare.Example("i16"), ExampleAfter: after}
	}
	onLevels := func(name, doc, attr string, figure func(level.Info) int) {
		pass.Define(info(name, doc, managed...), pass.NoOptions{}, func(_ *pass.Context, m *ir.Module, _ pass.NoOptions) error {
			facts := level.Analyze(m, lwe.ParamsOf(m.Top))
			annotate(m, attr, func(v *ir.Value) ir.Attr {
				if info, ok := facts.Of(v); ok {
					return ir.Int(figure(info))
				}
				return nil
			})
			return nil
		})
	}
	onLevels("annotate-level", "Writes each secret value's level as mgmt.level. The lowest is 0, unless the arguments state theirs.",
		"mgmt.level", func(i level.Info) int { return i.Level })
	onLevels("annotate-muldepth", "Writes as secret.mul_depth the most products that lie between an argument and each secret value. Those with a constant integer do not count.",
		"secret.mul_depth", func(i level.Info) int { return i.Depth })

	pass.Define(info("annotate-mgmt", "Writes each secret value's level, size and scale as mgmt.mgmt, from the mgmt ops that are there.", "--wrap-generic"), pass.NoOptions{},
		func(_ *pass.Context, m *ir.Module, _ pass.NoOptions) error {
			level.Analyze(m, lwe.ParamsOf(m.Top)).Annotate(m)
			return nil
		})

	pass.Define(info("annotate-range", `Writes as fhelab.range the least and largest number that each value held. It runs the program on
the given arguments and others like them, or else on inputs from domain_lower and domain_upper or from [-1, 1].`), pass.NoOptions{}, annotateRanges)

	pass.Define(info("annotate-noise", `Writes each ciphertext's predicted noise as noise.bound. That is log2 of the largest noise
coefficient under BGV and BFV, and of the largest slot error under CKKS.`, append(managed, "--generate-param-bgv")...), modelOptions{}, annotateNoise)

	validating := info("validate-noise", "Fails at the first op whose predicted noise, or CKKS value, has no room under the module's parameters.",
		append(managed, "--generate-param-bgv")...)
	validating.OnlyChecks = true
	pass.Define(validating, validateOptions{}, func(c *pass.Context, m *ir.Module, o validateOptions) error {
		if _, err := o.apply(m); err != nil {
			return err
		}
		if err := validate(c, m); err != nil || !o.Annotate {
			return err
		}
		return annotateNoise(c, m, modelOptions{})
	})
}

// annotate writes an attribute on each argument and op that has one; on an op with several results, a list.
func annotate(m *ir.Module, name string, of func(*ir.Value) ir.Attr) {
	for _, f := range fn.All(m) {
		fn.UpdateArgAttrs(f, func(i int, attrs ir.DictAttr) ir.DictAttr { return attrs.With(name, of(f.Body().Args[i])) })
		for op := range f.Walk() {
			var list ir.ArrayAttr
			var last ir.Attr
			for _, result := range op.Results {
				if a := of(result); a == nil {
					list = append(list, ir.UnitAttr{})
				} else {
					list, last = append(list, a), a
				}
			}
			if last != nil && len(list) > 1 {
				last = list
			}
			op.SetAttr(name, last)
		}
	}
}

func annotateRanges(c *pass.Context, m *ir.Module, _ pass.NoOptions) error {
	facts, err := ranges.Analyze(c, m, c.Inputs, nil)
	if err != nil {
		return err
	}
	annotate(m, "fhelab.range", func(v *ir.Value) ir.Attr {
		if i, ok := facts.Of(v); ok && v.Constant() == nil {
			return ir.FloatsAttr{Elem: ir.F64, Values: []float64{i.Lower, i.Upper}}
		}
		return nil
	})
	return nil
}

// predictions covers each function that nothing calls.
func predictions(c *pass.Context, m *ir.Module) (all []*noise.Prediction, err error) {
	samplers, err := ranges.Samplers(m, c.Inputs)
	for _, s := range samplers {
		if bare.ClientRole(s.Entry.Func) != nil {
			continue
		}
		p, err := noise.Predict(c, m, fn.Name(s.Entry.Func), s.Given)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, err
}

func annotateNoise(c *pass.Context, m *ir.Module, o modelOptions) error {
	if _, err := o.apply(m); err != nil {
		return err
	}
	all, err := predictions(c, m)
	annotate(m, "noise.bound", func(v *ir.Value) ir.Attr {
		for _, p := range all {
			if row, ok := p.Of(v); ok {
				return ir.FloatAttr(math.Ceil(row.Bits*100)/100, ir.F64)
			}
		}
		return nil
	})
	return err
}

func validate(c *pass.Context, m *ir.Module) error {
	all, err := predictions(c, m)
	for _, p := range all {
		if p.Overflow() != nil {
			return p.Overflow()
		}
	}
	return err
}
