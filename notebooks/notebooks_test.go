package notebooks

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
)

func TestEditsSurviveANewVersion(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "examples")
	install := func(version string) {
		file := &fstest.MapFile{Data: []byte(version)}
		if err := write(fstest.MapFS{"edited.ipynb": file, "deleted.ipynb": file, "data/same.csv": file, "embed.go": file}, folder); err != nil {
			t.Fatal(err)
		}
	}
	install("first")
	if err := os.WriteFile(filepath.Join(folder, "edited.ipynb"), []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	os.Remove(filepath.Join(folder, "deleted.ipynb"))
	install("second")
	install("third")
	for name, want := range map[string]string{"edited.ipynb": "mine", "deleted.ipynb": "third", "data/same.csv": "third", "embed.go": ""} {
		if got, _ := os.ReadFile(filepath.Join(folder, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestStandIn(t *testing.T) {
	want := map[string]bool{"notebooks/notebooks.go": false, "missing.ipynb": false}
	names, _ := filepath.Glob("[0-9]*.ipynb")
	for _, name := range names {
		want["./notebooks/"+name] = true
		want["mine/"+name] = false
		want[name] = false // it exists
	}
	for path, want := range want {
		if _, got := StandIn(path); got != want {
			t.Errorf("StandIn(%s) = %v", path, got)
		}
	}
}
