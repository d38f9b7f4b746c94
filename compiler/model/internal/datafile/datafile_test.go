package datafile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func npy(version byte, descr, fortran, shape, data string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(header)))
	if version == 1 {
		length = length[:2]
	}
	return npyMagic + string([]byte{version, 0}) + string(length) + header + data
}

func npz(method uint16, name, content string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	member, _ := archive.CreateHeader(&zip.FileHeader{Name: name, Method: method})
	_, _ = member.Write([]byte(content))
	_ = archive.Close()
	return out.String()
}

func safetensors(dtype, data string) string {
	header := fmt.Sprintf(`{"__metadata__":{"format":"pt"},"w":{"dtype":%q,"shape":[1],"data_offsets":[0,%d]}}  `, dtype, len(data))
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + data
}

func TestLoad(t *testing.T) {
	small := npy(1, "'|i1'", "False", "2,", "\xff\x02")
	for _, c := range [][3]string{
		{"npy", small, "[2] [-1 2]"},
		{"npy", npy(2, "'>i2'", "False", "", "\xff\xfe"), "[] [-2]"},
		{"npy", npy(3, "'|u1'", "True", "2L, 3L", "\x01\x04\x02\x05\x03\x06"), "[2 3] [1 2 3 4 5 6]"},
		{"npy", npy(1, "'<f2'", "False", "1,", "\x00\x3e"), "[1.5]"},
		{"npy", npy(1, "'>f4'", "False", "1,", "\x3f\xc0\x00\x00"), "[1.5]"},
		{"npy", npy(1, "'|b1'", "False", "2,", "\x01\x00"), "[1 0]"},
		{"npy", npy(1, "'<i8'", "False", "1,", "\x01\x00\x00\x00\x00\x00\x20\x00"), "more digits"},
		{"npy", npy(1, "'|O'", "False", "1,", ""), "pickled"},
		{"npy", npy(1, "'<f8'", "False", "99999999999, 99999999999", ""), "impossible"},
		{"npz", npz(zip.Store, "w.npy", small), "w [2] [-1 2]"},
		{"npz", npz(zip.Deflate, "w.npy", small), "w [2] [-1 2]"},
		{"pt", npz(zip.Store, "m/data.pkl", ""), "PyTorch"},
		{"safetensors", safetensors("BF16", "\xc0\x3f"), "w [1] [1.5]"},
		{"safetensors", safetensors("F16", "\x00\x3e"), "w [1] [1.5]"},
		{"safetensors", safetensors("F8_E4M3", "\x00"), "not supported"},
		{"csv", "a,b\nkg,-\n1,\u00e9\n2,e\u0301", "[1 0 2 0] [a b]"},
		{"csv", "1,2\n3,4", "[2 2] [1 2 3 4] []"},
		{"csv", "\ufeffResults;;\r\n;;\r\na;b;\r\n1,5;1.234,5;\r\n", "[1 2] [1.5 1234.5] [a b]"},
		{"csv", "a,b,c\n\"$1,234.50\",(3),5%\n", "[1234.5 -3 0.05]"},
		{"csv", "x\tkind\n1\tdog\n2\tcat\n", "[1 1 2 0] [x kind] map[1:[cat dog]]"},
		{"csv", "# saved\n1.0e+00 2.0e+00\n", "[1 2] [1 2]"},
		{"csv", ",0,1\n0,5,6\n", "[1 3] [0 5 6]"},
		{"csv", "a;b\n1,234;2\n", "decimals or thousands"},
		{"csv", "a,b\n1,2\n,3\n", `line 3, column "a": the value is missing`},
		{"csv", "a,b\n1,2\n3", "line 3 has 1 fields"},
		{"csv", "a,b\n1,2\nTotal,2", `"Total" is not a number`},
		{"csv", "9007199254740993,1", "more digits"},
	} {
		path := filepath.Join(t.TempDir(), "f."+c[0])
		if err := os.WriteFile(path, []byte(c[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		arrays, err := Load(path, CSVOptions{})
		got := fmt.Sprintln(err)
		for _, a := range arrays {
			got += fmt.Sprintln(a.Name, a.Shape, a.Data, a.Columns, a.Labels, a.Err)
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %s; want %s", c[1], got, c[2])
		}
	}
}

func TestEveryTruncationIsNamed(t *testing.T) {
	array := npy(1, "'<f2'", "False", "2,", "abcd")
	for extension, file := range map[string]string{".npy": array, ".npz": npz(zip.Deflate, "w.npy", array), ".safetensors": safetensors("F32", "abcd")} {
		for n := 1; n < len(file); n++ {
			if _, err := parse([]byte(file[:n]), extension, CSVOptions{}); !strings.Contains(fmt.Sprint(err), "truncated") {
				t.Errorf("%s cut to %d bytes: %v", extension, n, err)
			}
		}
	}
}
