package wire

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
)

// Connection is the content of a Jupyter connection file.
type Connection struct {
	Transport       string `json:"transport"`
	IP              string `json:"ip"`
	ShellPort       int    `json:"shell_port"`
	ControlPort     int    `json:"control_port"`
	IOPubPort       int    `json:"iopub_port"`
	StdinPort       int    `json:"stdin_port"`
	HeartbeatPort   int    `json:"hb_port"`
	Key             string `json:"key"`
	SignatureScheme string `json:"signature_scheme"`
}

// ReadConnection reads the connection file that Jupyter names when it starts a kernel.
func ReadConnection(path string) (Connection, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Connection{}, err
	}
	c := Connection{Transport: "tcp", IP: "127.0.0.1"}
	if err := json.Unmarshal(data, &c); err != nil {
		return c, fmt.Errorf("%s is not a Jupyter connection file: %w", path, err)
	}
	if min(c.ShellPort, c.ControlPort, c.IOPubPort, c.StdinPort, c.HeartbeatPort) <= 0 {
		return c, fmt.Errorf("%s is not a Jupyter connection file: it must give shell_port, control_port, iopub_port, stdin_port and hb_port", path)
	}
	return c, nil
}

func (c Connection) address(port int) (network, address string) {
	if c.Transport == "ipc" {
		return "unix", c.IP + "-" + strconv.Itoa(port)
	}
	host := c.IP
	if host == "*" {
		host = ""
	}
	return "tcp", net.JoinHostPort(host, strconv.Itoa(port))
}

func (c Connection) listen(port int) (net.Listener, error) {
	if c.Transport != "tcp" && c.Transport != "ipc" {
		return nil, fmt.Errorf("unknown transport %q; use tcp or ipc", c.Transport)
	}
	network, address := c.address(port)
	if network == "unix" {
		// A kernel that was killed leaves its socket files behind.
		if info, err := os.Lstat(address); err == nil && info.Mode().Type() == fs.ModeSocket {
			os.Remove(address)
		}
	}
	return net.Listen(network, address)
}
