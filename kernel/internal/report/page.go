package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"path/filepath"
	"slices"
	"strings"

	"fhelab/internal/abridge"
	"fhelab/kernel/internal/cell"
)

var (
	//go:embed page/report.html
	pageTemplate string
	//go:embed page/report.css
	pageStyle string
	//go:embed page/explorer.js
	pageScript string
)

// The explorer shows this much of a step; a browser would crawl on more.
const (
	maxStepLines  = 5000
	maxLineLength = 1000
)

type page struct {
	Title      string
	Failure    string
	Contents   []heading
	Cells      []pageCell
	Record     []recordRow
	Style      template.CSS
	Script     template.JS
	ScriptHash string
}

type pageCell struct {
	Kind    string
	Count   int
	Source  string
	Prose   template.HTML
	Outputs []pageOutput
}

type pageOutput struct {
	Kind    string
	Text    string
	HTML    template.HTML // made and escaped by this run's session; never taken from the file
	History *explorerData
}

// explorerData is what page/explorer.js reads. Steps share most lines, so each text is stored once.
type explorerData struct {
	Texts []string       `json:"texts"`
	Steps []explorerStep `json:"steps"`
}

type explorerStep struct {
	Number int     `json:"number"`
	Title  string  `json:"title"`
	Lines  [][]int `json:"lines"` // the index of its text, its op, then the ops that it came from
}

func newExplorerData(steps []cell.Step) *explorerData {
	if len(steps) == 0 {
		return nil
	}
	data, known := &explorerData{Texts: []string{}}, map[string]int{}
	for _, step := range steps {
		lines := step.Lines
		if len(lines) > maxStepLines {
			note := fmt.Sprintf("// … %d more lines; %%save writes a whole step", len(lines)-maxStepLines)
			lines = append(lines[:maxStepLines:maxStepLines], cell.Line{Text: note})
		}
		title, _ := cell.Unmark(step.Title)
		out := explorerStep{Number: step.Number, Title: title, Lines: [][]int{}}
		for _, line := range lines {
			text := abridge.To(line.Text, maxLineLength)
			index, ok := known[text]
			if !ok {
				index, data.Texts = len(data.Texts), append(data.Texts, text)
				known[text] = index
			}
			out.Lines = append(out.Lines, append([]int{index, line.Op}, line.From...))
		}
		data.Steps = append(data.Steps, out)
	}
	return data
}

func renderPage(n *notebook, path string, record []recordRow, failure error) ([]byte, error) {
	// A browser hashes the script with its line ends made plain, whatever a checkout did to them.
	script := strings.ReplaceAll(pageScript, "\r\n", "\n")
	hash := sha256.Sum256([]byte(script))
	p := page{
		Title: strings.TrimSuffix(filepath.Base(path), ".ipynb"), Record: record,
		Style: template.CSS(pageStyle), Script: template.JS(script), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	if failure != nil {
		p.Failure = failure.Error()
	}
	prose := newProse(filepath.Dir(path))
	for _, c := range n.cells {
		if strings.TrimSpace(c.source) == "" {
			continue
		}
		shown := pageCell{Kind: c.kind, Count: c.count, Source: c.source}
		if c.kind == "markdown" {
			var err error
			if shown.Prose, err = prose.render(c); err != nil {
				return nil, err
			}
		}
		for _, o := range c.outputs {
			shown.Outputs = append(shown.Outputs, pageOutput{o.kind, o.text, template.HTML(o.html), newExplorerData(o.steps)})
		}
		p.Cells = append(p.Cells, shown)
	}
	p.Contents = slices.DeleteFunc(prose.headings, func(h heading) bool { return h.Level > 3 })
	if len(p.Contents) > 0 && p.Contents[0].Level == 1 {
		p.Title = p.Contents[0].Text
	}
	layout, err := template.New("report").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = layout.Execute(&out, p)
	return out.Bytes(), err
}
