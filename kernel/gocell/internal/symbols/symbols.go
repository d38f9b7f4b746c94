// Package symbols holds the standard packages that Go cells can use.
package symbols

//go:generate go run ../gensymbols bufio bytes encoding/csv encoding/json errors fmt io log math math/big math/bits math/cmplx math/rand math/rand/v2 os path/filepath regexp sort strconv strings sync sync/atomic time unicode unicode/utf8 container/heap context

import (
	"fmt"
	"log"
	"os"
	"reflect"
)

type exports = map[string]map[string]reflect.Value

var tables []func(exports)

// Standard builds the tables, keyed by "import/path/name".
func Standard() map[string]map[string]reflect.Value {
	all := exports{}
	for _, add := range tables {
		add(all)
	}
	// These print a value through its methods, so an interpreted value must be wrapped to keep them.
	printable := []reflect.Type{reflect.TypeFor[fmt.Formatter](), reflect.TypeFor[error](), reflect.TypeFor[fmt.Stringer]()}
	wrapped := map[reflect.Value][]reflect.Type{}
	for _, name := range []string{"Errorf", "Fprint", "Fprintf", "Fprintln", "Print", "Printf", "Println", "Sprint", "Sprintf", "Sprintln"} {
		wrapped[all["fmt/fmt"][name]] = printable
	}
	all["."] = map[string]reflect.Value{"MapTypes": reflect.ValueOf(wrapped)}
	return all
}

// The extractor refers to the following in place of the standard names.

type logLogger = log.Logger

var (
	logNew        = log.New
	logFatal      = log.Panic
	logFatalf     = log.Panicf
	logFatalln    = log.Panicln
	osFindProcess = os.FindProcess
)

func osExit(code int) { panic(fmt.Sprintf("os.Exit(%d) ended the cell", code)) }
