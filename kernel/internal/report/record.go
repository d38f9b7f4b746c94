package report

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"fhelab/internal/version"
	"fhelab/kernel/internal/cell"
)

type recordRow struct {
	Name   string
	Values []string
}

// closingRecord says how a report was made. It names no user, host or folder.
func closingRecord(record cell.Record, name string, source []byte) []recordRow {
	versions := []string{"fhelab " + version.String(), runtime.Version()}
	if v := version.Of("github.com/tuneinsight/lattigo/v6"); v != "" {
		versions = append(versions, "Lattigo "+v)
	}
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(record.Settings)) {
		settings = append(settings, name+" = "+record.Settings[name])
	}
	files := []string{fmt.Sprintf("%x  %s", sha256.Sum256(source), name)}
	for _, name := range slices.Sorted(maps.Keys(record.Files)) {
		files = append(files, record.Files[name]+"  "+name)
	}
	return []recordRow{
		{"Run at", []string{time.Now().UTC().Format("2006-01-02 15:04 UTC")}},
		{"Versions", versions},
		{"Machine", []string{machine()}},
		{"Settings", settings},
		{"Seeds", record.Seeds},
		{"Encryption parameters", record.Parameters},
		{"Input files (SHA-256)", files},
	}
}

func machine() string {
	text := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	info, _ := os.ReadFile("/proc/cpuinfo") // Linux only; elsewhere the model goes unnamed
	for line := range strings.Lines(string(info)) {
		if key, model, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return text + ", " + strings.TrimSpace(model)
		}
	}
	return text
}
