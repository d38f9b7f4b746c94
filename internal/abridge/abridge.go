// Package abridge cuts text for display.
package abridge

// To gives text, or its first limit characters and " ...".
func To(text string, limit int) string {
	for at := range text {
		if limit == 0 {
			return text[:at] + " ..."
		}
		limit--
	}
	return text
}
