// Command gensymbols writes the interpreter's table of a standard package. It is yaegi's extractor,
// except that the table is built on demand: in init it would slow every start of the binary.
package main

import (
	"bytes"
	"fmt"
	"go/format"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/traefik/yaegi/extract"
)

func main() {
	constraint := regexp.MustCompile(`(?m)^//(go:build| \+build) .*\n`)
	for _, path := range os.Args[1:] {
		var table bytes.Buffer
		extractor := extract.Extractor{Dest: "symbols"}
		if _, err := extractor.Extract(path, "", &table); err != nil {
			log.Fatal(err)
		}
		name := strings.ReplaceAll(path, "/", "_")
		text := strings.Replace(constraint.ReplaceAllString(table.String(), ""), "func init() {",
			fmt.Sprintf("func init() { tables = append(tables, add_%s) }\n\nfunc add_%[1]s(Symbols exports) {", name), 1)
		source, err := format.Source([]byte(text))
		if err == nil {
			err = os.WriteFile(name+"_table.go", source, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
