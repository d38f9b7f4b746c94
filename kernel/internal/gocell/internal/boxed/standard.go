package boxed

import (
	"encoding/json"
	"errors"
	"go/types"
	"reflect"
)

// These let a box stand in the common interfaces of the standard packages. The type checker has seen to it
// that a box only gets there if its type has the methods.

func (v Value) Error() string               { return v.method("Error").(func() string)() }
func (v Value) String() string              { return v.method("String").(func() string)() }
func (v Value) Len() int                    { return v.method("Len").(func() int)() }
func (v Value) Less(i, j int) bool          { return v.method("Less").(func(int, int) bool)(i, j) }
func (v Value) Swap(i, j int)               { v.method("Swap").(func(int, int))(i, j) }
func (v Value) Push(x any)                  { v.method("Push").(func(any))(x) }
func (v Value) Pop() any                    { return v.method("Pop").(func() any)() }
func (v Value) Read(p []byte) (int, error)  { return v.method("Read").(func([]byte) (int, error))(p) }
func (v Value) Write(p []byte) (int, error) { return v.method("Write").(func([]byte) (int, error))(p) }
func (v Value) Close() error                { return v.method("Close").(func() error)() }

// MarshalJSON leaves the box out.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.raw) }

// Unwrap is asked of any error, whether its type has the method or not.
func (v Value) Unwrap() error {
	switch unwrap := v.method("Unwrap").(type) {
	case func() error:
		return unwrap()
	case func() []error:
		return errors.Join(unwrap()...)
	}
	return nil
}

// Is is asked of any error too.
func (v Value) Is(target error) bool {
	is, ok := v.method("Is").(func(error) bool)
	return ok && is(target)
}

// AsError gives v if it is an error, which every box seems to be, and otherwise nil.
func AsError(v any) error {
	if box, ok := v.(Value); ok && box.method("Error") == nil {
		return nil
	}
	err, _ := v.(error)
	return err
}

// ErrorsAs is errors.As, also for a target of a cell's type.
func ErrorsAs(err error, target any) bool {
	box, ok := target.(Value)
	if !ok || reflect.TypeOf(box.raw).Kind() != reflect.Pointer {
		return errors.As(err, Raw(target))
	}
	if box.typ.owner.Of(box.typ.checked.Underlying().(*types.Pointer).Elem()).Holds(err) {
		Store(box.raw, err)
		return true
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			if ErrorsAs(inner, target) {
				return true
			}
		}
	}
	return err != nil && ErrorsAs(errors.Unwrap(err), target)
}
