package lab

import (
	_ "embed"
	"encoding/json"
	"reflect"

	"fhelab/compiler/diag"
	"fhelab/compiler/model"
	"fhelab/internal/host"
	"fhelab/kernel/internal/bridge"
	"fhelab/kernel/internal/gocell"
)

// worker is the process that this package runs in.
var worker *gocell.Worker

// docs holds the doc comments of both packages, for inspection. A test keeps it current.
//
//go:embed docs.json
var docs []byte

// Packages gives cells this package and model; pass it to gocell.ServeIfWorker.
func Packages(w *gocell.Worker) []gocell.Package {
	worker = w
	w.Handle(bridge.RunPass, runPass)
	host.FileRead = func(path string) { ask(bridge.FileRead, path, nil) }
	host.Caller = func() diag.Pos {
		site := w.Site()
		return bridge.Line{Cell: site.Name, Text: site.Text, Number: site.Line}.Pos()
	}
	var comments map[string]map[string]string
	_ = json.Unmarshal(docs, &comments) // the test has written it
	var packages []gocell.Package
	for path, members := range exported() {
		symbols := map[string]reflect.Value{}
		for name, member := range members {
			symbols[name] = reflect.ValueOf(member)
		}
		packages = append(packages, gocell.Package{Path: path, Symbols: symbols, Docs: comments[path], Printers: []string{"Row", "Varies"}})
	}
	return packages
}

// exported lists what cells can name; a type is a nil pointer to it.
func exported() map[string]map[string]any {
	return map[string]map[string]any{
		"fhelab/compiler/model": {
			"New": model.New, "NewArray": model.NewArray, "Zeros": model.Zeros, "Random": model.Random, "Try": model.Try,
			"Load": model.Load, "LoadCSV": model.LoadCSV, "Open": model.Open,
			"F32": model.F32, "F64": model.F64, "Bool": model.Bool, "I8": model.I8, "I16": model.I16, "I32": model.I32, "I64": model.I64,
			"Model": (*model.Model)(nil), "Tensor": (*model.Tensor)(nil), "Array": (*model.Array)(nil), "Type": (*model.Type)(nil),
			"Archive": (*model.Archive)(nil), "CSV": (*model.CSV)(nil), "Window": (*model.Window)(nil), "Quantization": (*model.Quantization)(nil),
		},
		"fhelab/kernel/internal/lab": {
			"Use": Use, "UseMLIR": UseMLIR, "Module": Module, "Args": Args, "Opt": Opt, "Do": Do, "Eval": Eval, "Noise": Noise,
			"Stats": Stats, "Params": Params, "Varies": Varies, "NewTable": NewTable, "NewChart": NewChart, "DefinePass": DefinePass,
			"Result": (*Result)(nil), "Table": (*Table)(nil), "Chart": (*Chart)(nil), "Pattern": (*Pattern)(nil), "Op": (*Op)(nil), "Value": (*Value)(nil),
		},
	}
}
