package render

import (
	"encoding/base64"
	"fmt"
	"html"
	"strings"
)

// palette tells series, levels and elements apart.
var palette = []Tone{Blue, Warn, Good, Purple, Bad, Teal, "#d6609f", "#8c9a2b"}

func hue(i int) Tone { return palette[i%len(palette)] }

// canvas collects SVG shapes.
type canvas struct {
	width, height float64
	shapes        strings.Builder
}

func (c *canvas) add(format string, args ...any) { fmt.Fprintf(&c.shapes, format, args...) }

func (c *canvas) label(x, y float64, anchor string, tone Tone, text string) {
	c.add(`<text x="%.1f" y="%.1f" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, tone, html.EscapeString(strings.Map(printable, text)))
}

// printable drops what XML cannot hold.
func printable(r rune) rune {
	if r < ' ' {
		return ' '
	}
	return r
}

func (c *canvas) line(x1, y1, x2, y2 float64, tone Tone, opacity float64) {
	c.add(`<path d="M%.1f %.1fL%.1f %.1f" stroke="%s" stroke-opacity="%.2f"/>`, x1, y1, x2, y2, tone, opacity)
}

func (c *canvas) box(x, y, width, height float64, tone Tone, opacity float64) {
	c.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="2" fill="%s" fill-opacity="%.2f"/>`, x, y, width, height, tone, opacity)
}

// picture adds the canvas as an image with a data address, the one form of SVG that untrusted notebooks keep.
func (d *Doc) picture(c *canvas, alt string) {
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" font-family="sans-serif" font-size="12">%s</svg>`,
		c.width, c.height, c.shapes.String())
	fmt.Fprintf(&d.html, `<div style="overflow:auto"><img alt="%s" src="data:image/svg+xml;base64,%s"></div>`,
		html.EscapeString(alt), base64.StdEncoding.EncodeToString([]byte(svg)))
}
