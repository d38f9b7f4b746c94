package wire

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	maxHistoryCells = 1000
	maxHistoryBytes = 8 << 20
	// historySession numbers this session: none is kept from before.
	historySession = 1
)

type pastCell struct {
	count int
	code  string
}

// history holds the latest cells, for a console's arrow keys.
type history struct {
	cells []pastCell
	bytes int
}

func (h *history) add(count int, code string) {
	h.cells = append(h.cells, pastCell{count, code})
	h.bytes += len(code)
	for len(h.cells) > maxHistoryCells || h.bytes > maxHistoryBytes {
		h.bytes -= len(h.cells[0].code)
		h.cells[0], h.cells = pastCell{}, h.cells[1:]
	}
}

type historyRequest struct {
	Access  string `json:"hist_access_type"`
	Output  bool   `json:"output"`
	Session int    `json:"session"`
	Start   int    `json:"start"`
	Stop    int    `json:"stop"`
	N       int    `json:"n"`
	Pattern string `json:"pattern"`
	Unique  bool   `json:"unique"`
}

func (h *history) find(query historyRequest) ([]pastCell, error) {
	cells := slices.Clone(h.cells)
	switch query.Access {
	case "range":
		ours := query.Session == 0 || query.Session == historySession
		return slices.DeleteFunc(cells, func(c pastCell) bool {
			return !ours || c.count < query.Start || query.Stop > 0 && c.count >= query.Stop
		}), nil
	case "search":
		glob := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(query.Pattern))
		pattern, err := regexp.Compile("(?s)^" + glob + "$")
		if err != nil {
			return nil, err
		}
		latest := map[string]int{}
		for _, c := range cells {
			latest[c.code] = c.count
		}
		cells = slices.DeleteFunc(cells, func(c pastCell) bool {
			return !pattern.MatchString(c.code) || query.Unique && latest[c.code] != c.count
		})
	case "tail":
	default:
		return nil, fmt.Errorf("unknown hist_access_type %q; use range, tail or search", query.Access)
	}
	if query.N > 0 {
		cells = cells[max(0, len(cells)-query.N):]
	}
	return cells, nil
}

func (s *server) recall(_ context.Context, r *request) (object, error) {
	query := historyRequest{Access: "tail", Pattern: "*"}
	if err := r.read(&query); err != nil {
		return nil, err
	}
	cells, err := s.history.find(query)
	rows := make([][]any, len(cells))
	for i, c := range cells {
		rows[i] = []any{historySession, c.count, c.code}
		if query.Output {
			rows[i][2] = []any{c.code, nil}
		}
	}
	return object{"history": rows}, err
}
