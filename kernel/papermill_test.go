package kernel

import "testing"

func TestPapermillAssignments(t *testing.T) {
	for assignments, want := range map[string]string{
		"N = 3\nfast = True\n":                 "%set N 3\n%set fast true\n",
		`flags = "--a=\"b=1\" caf\xe9 True"`:   "%set flags --a=\"b=1\" café True\n",
		"flags = (\n    '--a=\"b\"'\n)\n":      "%set flags --a=\"b\"\n",
		"x = [\n    [1, 2],\n    False,\n]\n":  "%set x [[1, 2],false]\n",
		"names = [\"True\", \"a, ]\"]\nn = -1": "%set names [\"True\", \"a, ]\"]\n%set n -1\n",
		`x = "1\n%reset"`:                      "",
		"print(1)\nx = 1":                      "",
	} {
		if got, err := setCommands(assignments); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", assignments, got, err, want)
		}
	}
}
