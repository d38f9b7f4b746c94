package session

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"fhelab/compiler/ir"
	"fhelab/compiler/pass"
	"fhelab/internal/golden"
)

// The reference pages are written from the definitions that %help reads.
func TestReferencePagesAreCurrent(t *testing.T) {
	for name, text := range map[string]string{"commands": commandsPage(), "passes": passesPage(), "ops": opsPage()} {
		path := "../../../docs/" + name + ".md"
		text = "<!-- Written by: go test ./kernel/internal/session -run Reference -update -->\n" + text
		if *golden.Update {
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		} else if stored, _ := os.ReadFile(path); string(stored) != text {
			t.Errorf("docs/%s.md is stale; run: go test ./kernel/internal/session -run Reference -update", name)
		}
	}
}

var markdown = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "$", `\$`)

func prose(text string) string { return markdown.Replace(paragraph(text)) }

func code(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}

func commandsPage() string {
	var page strings.Builder
	page.WriteString("# Commands\n\n[Notebooks](notebooks.md) says how cells, steps and second runs work.\n")
	for _, group := range groups {
		fmt.Fprintf(&page, "\n## %s\n\n| command | does |\n|---|---|\n", strings.ToUpper(group[:1])+group[1:])
		for _, c := range commandsOf(group) {
			fmt.Fprintf(&page, "| %s | %s |\n", code(c.name+" "+c.usage), prose(c.summary+" "+c.details))
		}
	}
	return page.String()
}

func passesPage() string {
	var pipelines, passes strings.Builder
	for _, p := range pass.All() {
		page := &passes
		if p.IsPipeline() {
			page = &pipelines
		}
		fmt.Fprintf(page, "\n### `--%s`\n\n%s\n", strings.Join(append([]string{p.Name}, p.Aliases...), "`, `--"), prose(p.Doc))
		if _, steps := optionsOf(p); steps != nil {
			fmt.Fprintf(page, "\nSteps: `%s`\n", strings.Join(steps, " "))
		}
		for i, option := range p.Options() {
			if i == 0 {
				page.WriteString("\n| option | default | meaning |\n|---|---|---|\n")
			}
			fmt.Fprintf(page, "| %s | %s | %s |\n", code(option.Name), code(option.Default), prose(option.Help))
		}
	}
	return "# Passes\n\nWrite `--NAME` or `--NAME=\"a=1 b=2\"`. A pipeline also takes the options of its steps. " +
		"`%help NAME` shows an example.\n\n## Pipelines\n" + pipelines.String() + "\n## Single passes\n" + passes.String()
}

func opsPage() string {
	var page strings.Builder
	page.WriteString("# Ops\n\n`%help NAME` shows an op's operands, attributes and a worked example.\n")
	dialect := ""
	for _, def := range ir.Defs() {
		if def.Dialect() != dialect {
			dialect = def.Dialect()
			fmt.Fprintf(&page, "\n## %s\n\n| op | does |\n|---|---|\n", dialect)
		}
		fmt.Fprintf(&page, "| %s | %s |\n", code(def.Name), prose(def.Doc))
	}
	return page.String()
}
