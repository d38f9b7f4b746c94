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
func Decode(data []byte) (string, error) { return decode(string(data)) }

func decode(text string) (string, error) {
	if text != "" && text[0] >= 0xEF { // every byte-order mark starts so; the rest needs no copy
		var err error
		if text, _, err = transform.String(unicode.BOMOverride(transform.Nop), text); err != nil {
			return "", fmt.Errorf("the text cannot be decoded (%w); save it as UTF-8", err)
		}
	}
	if strings.Contains(text, "\r") {
		return lineEnds.Replace(text), nil
	}
	return text, nil
}

// ReadBytes reads a file of at most MaxSize bytes.
func ReadBytes(path string) ([]byte, error) {
	var data bytes.Buffer
	if err := readFile(&data, path); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

type buffer interface {
	io.Writer
	Grow(n int)
}

func readFile(into buffer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() > MaxSize {
		return fmt.Errorf("%s has %d bytes, over the limit of 1 GB", path, info.Size())
	}
	into.Grow(int(info.Size()) + bytes.MinRead)
	return copyLimited(into, file, path)
}

// Read reads and decodes a file.
func Read(path string) (string, error) {
	var text strings.Builder // unlike bytes, it becomes a string without a copy
	if err := readFile(&text, path); err != nil {
		return "", err
	}
	return decode(text.String())
}

// ReadFrom reads and decodes a stream, such as standard input.
func ReadFrom(r io.Reader, name string) (string, error) {
	var text strings.Builder
	if err := copyLimited(&text, r, name); err != nil {
		return "", err
	}
	return decode(text.String())
}

func copyLimited(w io.Writer, r io.Reader, name string) error {
	size, err := io.Copy(w, io.LimitReader(r, MaxSize+1))
	if err == nil && size > MaxSize {
		return fmt.Errorf("%s is over the limit of 1 GB", name)
	}
	return err
}
