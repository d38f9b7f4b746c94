// Package symbols holds the standard packages that Go cells can use.
package symbols

//go:generate go run ../gensymbols bufio bytes encoding/csv encoding/json errors fmt io log math math/big math/bits math/cmplx math/rand math/rand/v2 os path/filepath regexp sort strconv strings sync sync/atomic time unicode unicode/utf8 container/heap context

import (
	"embed"
	"fmt"
	"log"
	"os"
	"reflect"
	"strings"
)

type exports = map[string]map[string]reflect.Value

var tables []func(exports)

// Standard builds the tables, keyed by "import/path/name".
func Standard() map[string]map[string]reflect.Value {
	all := exports{}
	for _, add := range tables {
		add(all)
	}
	return all
}

//go:embed generic
var generic embed.FS

// Generic gives the sources of the generic packages by name. They can have no tables, since a table holds compiled functions.
func Generic() map[string]string {
	sources := map[string]string{}
	files, _ := generic.ReadDir("generic") // it is embedded
	for _, file := range files {
		source, _ := generic.ReadFile("generic/" + file.Name())
		sources[strings.TrimSuffix(file.Name(), ".txt")] = string(source)
	}
	return sources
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
