package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const (
	protocolVersion = "5.5"
	delimiter       = "<IDS|MSG>"
	// replayWindow is the least number of recent signatures that are remembered.
	replayWindow = 1 << 16
)

var (
	errMalformed = errors.New("malformed message")
	errSignature = errors.New("wrong signature")
	errReplay    = errors.New("replayed message")
)

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// request is a message whose signature holds.
type request struct {
	kind, session             string
	route                     [][]byte // the frames before the delimiter, which a reply repeats
	header, metadata, content json.RawMessage
	from                      *peer
}

// codec signs and checks messages. It is safe for concurrent use.
type codec struct {
	key     []byte
	hash    func() hash.Hash
	session string
	sent    atomic.Int64

	mu            sync.Mutex
	recent, older map[[16]byte]struct{}
}

func newCodec(key, scheme string) (*codec, error) {
	c := &codec{key: []byte(key), session: rand.Text(), recent: map[[16]byte]struct{}{}}
	switch scheme {
	case "", "hmac-sha256":
		c.hash = sha256.New
	case "hmac-sha384":
		c.hash = sha512.New384
	case "hmac-sha512":
		c.hash = sha512.New
	default:
		return nil, fmt.Errorf("unknown signature scheme %q; use hmac-sha256, hmac-sha384 or hmac-sha512", scheme)
	}
	return c, nil
}

// sign gives nothing for an empty key, which by the protocol turns signing off.
func (c *codec) sign(parts [][]byte) []byte {
	if len(c.key) == 0 {
		return nil
	}
	mac := hmac.New(c.hash, c.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

func (c *codec) decode(frames [][]byte) (*request, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+6 {
		return nil, errMalformed
	}
	parts := frames[at+2 : at+6]
	if want := c.sign(parts); want != nil {
		if !hmac.Equal(frames[at+1], hex.AppendEncode(nil, want)) {
			return nil, errSignature
		}
		if !c.firstSight([16]byte(want)) {
			return nil, errReplay
		}
	}
	var h struct {
		Type    string `json:"msg_type"`
		Session string `json:"session"`
	}
	if json.Unmarshal(parts[0], &h) != nil || h.Type == "" {
		return nil, errMalformed
	}
	return &request{kind: h.Type, session: h.Session, route: frames[:at], header: parts[0], metadata: parts[2], content: parts[3]}, nil
}

func (c *codec) firstSight(signature [16]byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, inRecent := c.recent[signature]
	_, inOlder := c.older[signature]
	if inRecent || inOlder {
		return false
	}
	if len(c.recent) == replayWindow {
		c.recent, c.older = map[[16]byte]struct{}{}, c.recent
	}
	c.recent[signature] = struct{}{}
	return true
}

func (c *codec) encode(route [][]byte, kind string, parent json.RawMessage, content any) [][]byte {
	if parent == nil {
		parent = json.RawMessage("{}")
	}
	parts := [][]byte{marshal(header{
		ID:       c.session + "_" + strconv.FormatInt(c.sent.Add(1), 10),
		Type:     kind,
		Session:  c.session,
		Username: "kernel",
		Date:     time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"),
		Version:  protocolVersion,
	}), parent, []byte("{}"), marshal(content)}
	return slices.Concat(route, [][]byte{[]byte(delimiter), hex.AppendEncode(nil, c.sign(parts))}, parts)
}

// object is the content of a message that the kernel sends.
type object = map[string]any

// marshal leaves angle brackets alone: IR is full of them, and an escape takes six bytes.
func marshal(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only the kernel's own types come here
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
