package rustexpr

import "strings"

const keywords = " abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen " +
	"if impl in let loop macro match mod move mut override priv pub ref return self static struct super trait true try type typeof " +
	"unsafe unsized use virtual where while yield "

// SnakeCase gives a symbol in lower-case letters, digits and underscores, and whether Rust takes that as a name.
func SnakeCase(symbol string) (name string, valid bool) {
	name = strings.Join(strings.FieldsFunc(strings.ToLower(symbol), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "_")
	return name, name != "" && name[0] > '9' && !strings.Contains(keywords, " "+name+" ")
}
