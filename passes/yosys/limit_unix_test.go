//go:build unix

package yosys

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// pretend puts a shell script in Yosys's place.
func pretend(t *testing.T, script string) {
	t.Helper()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "yosys"), []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
}

func TestTheTimeLimitEndsYosysAndItsChildrenAndLeavesNoFiles(t *testing.T) {
	pipe, scratch := filepath.Join(t.TempDir(), "pipe"), t.TempDir()
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	// The child, like ABC, would outlive its parent. The pipe reads to its end only once the child is gone.
	pretend(t, "sleep 900 > '"+pipe+"' &\nwait")
	t.Setenv("TMPDIR", scratch)
	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	if got := failure(t, "time-limit=0.5"); !strings.Contains(got, "still in Yosys after 0.5 s") || !strings.Contains(got, "--booleanize") {
		t.Error(got)
	}
	if _, err := io.ReadAll(reader); err != nil {
		t.Error(err)
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("%v is left, with the error %v", left, err)
	}
}

func TestAFailureOfYosysIsQuoted(t *testing.T) {
	pretend(t, "echo starting; echo 'ERROR: no ABC' >&2; exit 3")
	if got := failure(t, "mode=Boolean"); !strings.Contains(got, "failed in Yosys: exit status 3: ERROR: no ABC") {
		t.Error(got)
	}
}
