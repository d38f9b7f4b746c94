package yosys

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"fhelab/internal/process"
)

const top, inputPort, outputPort = "body", "in", "out"

// ripple replaces Yosys's carry look-ahead, which buys depth with cells that each cost a bootstrap.
const ripple = `module \$lcu (P, G, CI, CO);
  parameter WIDTH = 1;
  input [WIDTH-1:0] P, G;
  input CI;
  output [WIDTH-1:0] CO;
  wire [WIDTH:0] carry = {CO, CI};
  assign CO = G | P & carry[WIDTH-1:0];
endmodule
`

// scripts gives what Yosys and ABC are to do. Every cell costs the same, so ABC maps for area alone.
// Its own default scripts can run for many minutes on a product. It also folds constants among the gates,
// and far sooner than Yosys would.
func scripts(o options) (yosys, abc string) {
	cells, quick, thorough := "-lut 4", "strash; rewrite; if -a", "strash; dch; if -a; mfs2"
	switch o.Mode {
	case "LUT3":
		cells = "-lut 3"
	case "Boolean":
		cells, quick, thorough = "-g AND,NAND,OR,NOR,XOR,XNOR", "strash; rewrite; amap -m", "strash; dc2; dch; amap -m"
	}
	if abc = thorough; o.Fast {
		abc = quick
	}
	return `read_verilog body.v
hierarchy -top ` + top + `
opt_expr; opt_clean; wreduce; alumacc; maccmap
techmap -map ripple.v -map +/techmap.v
opt_clean
abc ` + cells + ` -script abc.txt
opt_clean -purge
write_json netlist.json
`, abc + "\n"
}

// synthesize runs Yosys in a folder of its own, which also takes ABC's files, so an interrupt leaves none.
func synthesize(ctx context.Context, program, verilog string, o options) (*netlist, error) {
	folder, err := os.MkdirTemp("", "fhelab-yosys-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	yosys, abc := scripts(o)
	for name, text := range map[string]string{"body.v": verilog, "ripple.v": ripple, "abc.txt": abc, "script.ys": yosys} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	cmd := process.Command(ctx, program, "-q", "-s", "script.ys")
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "TMPDIR=.")
	if said, err := cmd.CombinedOutput(); err != nil {
		lines := strings.Split(strings.TrimSpace(string(said)), "\n")
		return nil, fmt.Errorf("%w: %.300s", err, lines[len(lines)-1])
	}
	data, err := os.ReadFile(filepath.Join(folder, "netlist.json"))
	if err != nil {
		return nil, err
	}
	return readNetlist(data)
}
