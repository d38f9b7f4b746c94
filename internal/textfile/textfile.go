// Package textfile turns files, as editors and shells save them, into plain UTF-8 text.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file that is read.
const MaxSize = 1 << 30

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode reads UTF-8, or UTF-16 with a byte-order mark, and ends lines with "\n".
func Decode(data []byte) (string, error) {
	if len(data) > 0 && data[0] >= 0xEF { // every byte-order mark starts so; the rest needs no copy
		var err error
		if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
			return "", fmt.Errorf("the text cannot be decoded (%w); save it as UTF-8", err)
		}
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		return lineEnds.Replace(string(data)), nil
	}
	return string(data), nil
}

// ReadBytes reads a file of at most MaxSize bytes.
func ReadBytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxSize {
		return nil, fmt.Errorf("%s has %d bytes, over the limit of 1 GB", path, info.Size())
	}
	return readLimited(file, path, int(info.Size()))
}

// Read reads and decodes a file.
func Read(path string) (string, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return "", err
	}
	return Decode(data)
}

// ReadFrom reads and decodes a stream, such as standard input.
func ReadFrom(r io.Reader, name string) (string, error) {
	data, err := readLimited(r, name, 0)
	if err != nil {
		return "", err
	}
	return Decode(data)
}

func readLimited(r io.Reader, name string, expected int) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, expected+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(r, MaxSize+1)); err != nil {
		return nil, err
	}
	if buffer.Len() > MaxSize {
		return nil, fmt.Errorf("%s is over the limit of 1 GB", name)
	}
	return buffer.Bytes(), nil
}
