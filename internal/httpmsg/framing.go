package httpmsg

import (
	"bytes"
	"slices"
	"strconv"
)

// Framed reports whether every reader takes m for exactly one request. In any
// other, a server or a proxy may find a further request in the body.
func (m Message) Framed() bool {
	lengths := m.Values("Content-Length")
	stated := slices.Equal(lengths, []string{strconv.Itoa(len(m.Body))}) && bytes.Contains(bytes.ToLower(m.Head), []byte("\r\ncontent-length:"))
	return m.Values("Transfer-Encoding") == nil && (stated || lengths == nil && len(m.Body) == 0)
}
