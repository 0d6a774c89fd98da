package httpmsg

import (
	"bytes"
	"slices"
	"strconv"
)

// LacksBody reports whether m has a whole head that allows for a body, and nothing after it.
func (m Message) LacksBody() bool {
	wholeHead := bytes.HasSuffix(m.Head, []byte("\n\r\n")) || bytes.HasSuffix(m.Head, []byte("\n\n"))
	length, status := m.Get("Content-Length"), m.Status()
	switch {
	case !wholeHead || len(m.Body) > 0 || length == "0":
		return false
	case status == 0:
		return length != "" || m.Get("Transfer-Encoding") != ""
	}
	return StatusHasBody(status)
}

// StatusHasBody is false for the statuses that never have one, whatever the headers say.
func StatusHasBody(status int) bool {
	return status >= 200 && status != 204 && status != 205 && status != 304
}

// Framed reports whether every reader takes m for exactly one request. In any
// other, a server or a proxy may find a further request in the body.
func (m Message) Framed() bool {
	lengths := m.Values("Content-Length")
	stated := slices.Equal(lengths, []string{strconv.Itoa(len(m.Body))}) && bytes.Contains(bytes.ToLower(m.Head), []byte("\r\ncontent-length:"))
	return m.Values("Transfer-Encoding") == nil && (stated || lengths == nil && len(m.Body) == 0)
}
