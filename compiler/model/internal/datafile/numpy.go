package datafile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"
)

const npyMagic = "\x93NUMPY"

func parseNPY(data []byte) (Array, error) {
	if !bytes.HasPrefix(data, []byte(npyMagic)) && !strings.HasPrefix(npyMagic, string(data)) {
		return Array{}, errors.New("not an .npy file; write it with numpy.save")
	}
	truncated := errors.New("truncated inside its header")
	if len(data) < 12 {
		return Array{}, truncated
	}
	start, length := uint64(10), uint64(binary.LittleEndian.Uint16(data[8:]))
	if version := data[6]; version == 2 || version == 3 {
		start, length = 12, uint64(binary.LittleEndian.Uint32(data[8:]))
	} else if version != 1 {
		return Array{}, fmt.Errorf("unknown .npy version %d", version)
	}
	if start+length > uint64(len(data)) {
		return Array{}, truncated
	}
	header := string(data[start : start+length])
	var values [3]string
	for i, pattern := range []string{`descr['"]\s*:\s*(\[|['"][^'"]*)`, `fortran_order['"]\s*:\s*(True|False)`, `shape['"]\s*:\s*\(([^)]*)\)`} {
		match := regexp.MustCompile(pattern).FindStringSubmatch(header)
		if match == nil {
			return Array{}, fmt.Errorf("damaged header %.100q", strings.TrimSpace(header))
		}
		values[i] = match[1]
	}
	e, err := numpyElement(strings.TrimLeft(values[0], `'"`))
	if err != nil {
		return Array{}, err
	}
	shape := []int{}
	for _, text := range strings.Fields(strings.ReplaceAll(values[2], ",", " ")) {
		n, err := strconv.Atoi(strings.TrimSuffix(text, "L")) // Python 2 wrote 3L
		if err != nil {
			return Array{}, fmt.Errorf("damaged shape (%s)", values[2])
		}
		shape = append(shape, n)
	}
	a, err := e.decode(shape, data[start+length:])
	if err == nil && values[1] == "True" {
		a.Data = fromColumnMajor(shape, a.Data)
	}
	return a, err
}

func numpyElement(descr string) (element, error) {
	e := element{order: binary.LittleEndian}
	if strings.HasPrefix(descr, ">") {
		e.order = binary.BigEndian
	}
	if code := strings.TrimLeft(descr, "<>|="); code != "" {
		e.kind = code[0]
		e.size, _ = strconv.Atoi(code[1:])
	}
	switch {
	case e.valid():
		return e, nil
	case e.kind == '[':
		return e, errors.New("it holds records; save each field as an array of its own")
	case e.kind == 'O':
		return e, errors.New("it holds pickled Python objects; save a numeric array, as with astype(float)")
	case e.kind == 'c':
		return e, errors.New("it holds complex numbers; save the real and imaginary parts apart")
	case e.kind == 'f':
		return e, errors.New("it holds long doubles, whose layout depends on the machine; save it with astype(float)")
	}
	return e, fmt.Errorf("its dtype %q is not a number", descr)
}

func fromColumnMajor(shape []int, data []float64) []float64 {
	out := make([]float64, len(data))
	for i, value := range data {
		at := 0
		for _, n := range shape {
			at, i = at*n+i%n, i/n
		}
		out[at] = value
	}
	return out
}

func parseNPZ(data []byte) ([]Array, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("truncated, or not an .npz archive (%w)", err)
	}
	var arrays []Array
	for _, file := range archive.File {
		name, isArray := strings.CutSuffix(file.Name, ".npy")
		switch {
		case path.Base(name) == "data.pkl":
			return nil, errors.New("this is a PyTorch checkpoint; save the weights with safetensors.torch.save_file")
		case name == "xl/workbook.xml", name == "content.xml":
			return nil, errors.New("this is a spreadsheet workbook; save the sheet as CSV")
		case isArray && !strings.HasPrefix(name, "__MACOSX/"):
			a, err := readMember(file)
			a.Name, a.Err = name, err
			arrays = append(arrays, a)
		}
	}
	if arrays == nil {
		return nil, errors.New("the archive holds no .npy arrays")
	}
	return arrays, nil
}

func readMember(file *zip.File) (Array, error) {
	member, err := file.Open()
	if err != nil {
		return Array{}, fmt.Errorf("damaged (%w)", err)
	}
	defer member.Close()
	data, err := io.ReadAll(member)
	if err != nil {
		return Array{}, fmt.Errorf("damaged (%w)", err)
	}
	return parseNPY(data)
}
