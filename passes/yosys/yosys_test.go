package yosys

import (
	"strings"
	"testing"

	"fhelab/compiler/pass"
	"fhelab/internal/golden"
	_ "fhelab/passes/secret"
)

// failure gives the error of the pass on its own example.
func failure(t *testing.T, options string) string {
	t.Helper()
	m := golden.Parse(t, pass.Lookup("yosys-optimizer").Example)
	_, err := pass.Run(t.Context(), m, pass.Inputs{}, "--wrap-generic", "--yosys-optimizer="+options)
	if err == nil {
		t.Fatal("the pass succeeded")
	}
	return err.Error()
}

func TestWithoutYosysTheErrorNamesBooleanize(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if got := failure(t, "mode=LUT"); !strings.Contains(got, "not on the PATH") || !strings.Contains(got, "--booleanize") {
		t.Error(got)
	}
}

func TestBrokenNetlistsAreRefused(t *testing.T) {
	module := func(cell string) string {
		return `{"modules": {"body": {"ports": {"in": {"bits": [2]}, "out": {"bits": [3]}}, "cells": {` + cell + `}}}}`
	}
	for text, want := range map[string]string{
		`{"modules": {`: "cannot be read",
		`{}`:            "lacks the module",
		module(``):      "nothing drives",
		module(`"a": {"type": "$_AND_", "connections": {"A": [2], "B": [3], "Y": [3]}}`):                 "a loop",
		module(`"a": {"type": "$add", "connections": {"A": [2], "B": [2], "Y": [3]}}`):                   "unexpected kind $add",
		module(`"a": {"type": "$lut", "parameters": {"LUT": "1"}, "connections": {"A": [2], "Y": [3]}}`): "unexpected kind $lut",
	} {
		if _, err := readNetlist([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives the error %v, want one with %q", text, err, want)
		}
	}
}
