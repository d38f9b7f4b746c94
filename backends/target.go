package backends

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fhelab/compiler/diag"
	"fhelab/compiler/ir"
	"fhelab/internal/atomicfile"
)

// Target is a language that modules are emitted in, as --emit-NAME.
type Target struct {
	Name, Doc string
	// Language says how to highlight it: "rust", "verilog" or "text".
	Language string
	Emit     func(ctx context.Context, m *ir.Module) (string, error)
	// Crate, if not nil, gives a whole Cargo project by slash-separated path.
	Crate func(ctx context.Context, m *ir.Module) (map[string][]byte, error)
}

var targets = map[string]Target{}

// DefineTarget is called while packages initialize.
func DefineTarget(t Target) Target {
	if t.Emit = guarded(t.Name, t.Emit); t.Crate != nil {
		t.Crate = guarded(t.Name, t.Crate)
	}
	targets[t.Name] = t
	return t
}

// guarded lets an emitter fail as a pass may, by panicking with an error.
func guarded[T any](name string, emit func(context.Context, *ir.Module) (T, error)) func(context.Context, *ir.Module) (T, error) {
	return func(ctx context.Context, m *ir.Module) (emitted T, err error) {
		defer func() {
			if panicked := recover(); panicked != nil {
				err = diag.Recovered(panicked, m.Top.Pos, "the emitter "+name)
			}
			if ctx.Err() != nil {
				err = ctx.Err()
			}
		}()
		return emit(ctx, m)
	}
}

// TargetNames lists the targets.
func TargetNames() []string { return slices.Sorted(maps.Keys(targets)) }

// FindTarget finds a target by name.
func FindTarget(name string) (Target, error) { return find(targets, "target", name) }

// WriteCrate writes the target's Cargo project into a folder, and lists its files.
func (t Target) WriteCrate(ctx context.Context, m *ir.Module, folder string) ([]string, error) {
	if t.Crate == nil {
		return nil, diag.Errorf(diag.Pos{}, "the target %s is not Rust, so it has no crate", t.Name).WithHint("leave out --crate")
	}
	files, err := t.Crate(ctx, m)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		path := filepath.Join(folder, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		if err := atomicfile.Write(path, files[name]); err != nil {
			return nil, err
		}
	}
	return names, nil
}
