package rustexpr

import (
	"fmt"
	"strings"
)

// Each gives the text of every item.
func Each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}

// Array writes [a, b].
func Array[T any](items []T) string {
	return "[" + strings.Join(Each(items, func(item T) string { return fmt.Sprint(item) }), ", ") + "]"
}

// Slice writes &[a, b].
func Slice[T any](items []T) string { return "&" + Array(items) }

// Tuple writes (a, b), or a single item as it is.
func Tuple(items []string) string {
	if len(items) == 1 {
		return items[0]
	}
	return "(" + strings.Join(items, ", ") + ")"
}
