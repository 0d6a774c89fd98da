package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"belay/internal/httpmsg"
)

// HTTP/2's defaults, and the one stream that a connection is used for.
const (
	frameSize   = 16 << 10
	firstWindow = 1<<16 - 1
	headerTable = 4096
	stream      = 1
)

// normalizeHTTP2 writes out the fields that the frames will hold. Their names
// keep their case, as in Burp; HTTP/2 itself has them in lower case.
func normalizeHTTP2(m httpmsg.Message) ([]byte, error) {
	lines := strings.Count(strings.TrimRight(string(m.Head), "\r\n"), "\n")
	isPseudo := func(h httpmsg.Header) bool { return h.Name[0] == ':' }
	if m.Get("Host") == "" || lines != len(m.Headers) || slices.ContainsFunc(m.Headers, isPseudo) {
		return nil, errors.New("an HTTP/2 request needs a Host line, and one Name: value on each line after the first, " +
			"with no pseudo-headers")
	}
	text := fmt.Appendf(nil, "%s %s HTTP/2\r\n", m.Method(), m.RequestTarget())
	for _, h := range m.Headers {
		text = fmt.Appendf(text, "%s: %s\r\n", h.Name, h.Value)
	}
	return slices.Concat(text, []byte("\r\n"), m.Body), nil
}

// An http2Exchange works on frames, since a transport adds headers, corrects lengths and retries.
type http2Exchange struct {
	conn     *deadlineConn
	frames   *http2.Framer
	unsent   []byte // of the request's body
	response []byte

	connWindow, streamWindow, initialWindow int // how much may be sent; the last is the peer's setting
}

// exchangeHTTP2 returns as much of the response as came, as text, with an error too.
func exchangeHTTP2(conn *deadlineConn, request []byte) ([]byte, error) {
	m := httpmsg.Parse(request)
	x := http2Exchange{conn: conn, frames: http2.NewFramer(conn, conn), unsent: m.Body,
		connWindow: firstWindow, streamWindow: firstWindow, initialWindow: firstWindow}
	x.frames.ReadMetaHeaders = hpack.NewDecoder(headerTable, nil)
	x.frames.SetMaxReadFrameSize(frameSize)
	_, err := io.WriteString(conn, http2.ClientPreface)
	err = errors.Join(err,
		x.frames.WriteSettings(
			http2.Setting{ID: http2.SettingEnablePush},
			http2.Setting{ID: http2.SettingInitialWindowSize, Val: 2 * httpmsg.MaxSize}),
		x.frames.WriteWindowUpdate(0, 2*httpmsg.MaxSize),
		x.writeHead(m))
	for err == nil && len(x.response) < httpmsg.MaxSize {
		x.writeBody()
		err = x.read()
	}
	if errors.Is(err, errEnded) {
		err = nil
	}
	return x.response, err
}

func (x *http2Exchange) writeHead(m httpmsg.Message) error {
	host := slices.IndexFunc(m.Headers, func(h httpmsg.Header) bool { return strings.EqualFold(h.Name, "Host") })
	pseudo := []httpmsg.Header{
		{Name: ":method", Value: m.Method()}, {Name: ":scheme", Value: "https"},
		{Name: ":authority", Value: m.Headers[host].Value}, {Name: ":path", Value: m.RequestTarget()},
	}
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, h := range slices.Concat(pseudo, m.Headers[:host], m.Headers[host+1:]) {
		_ = encoder.WriteField(hpack.HeaderField{Name: strings.ToLower(h.Name), Value: h.Value}) // into memory
	}
	first := block.Next(frameSize)
	err := x.frames.WriteHeaders(http2.HeadersFrameParam{
		StreamID: stream, BlockFragment: first, EndHeaders: block.Len() == 0, EndStream: len(m.Body) == 0,
	})
	for err == nil && block.Len() > 0 {
		next := block.Next(frameSize)
		err = x.frames.WriteContinuation(stream, block.Len() == 0, next)
	}
	return err
}

// writeBody sends what the windows allow. If it cannot, an answer may still be there to read.
func (x *http2Exchange) writeBody() {
	for {
		n := min(len(x.unsent), frameSize, x.connWindow, x.streamWindow)
		if n <= 0 || x.frames.WriteData(stream, n == len(x.unsent), x.unsent[:n]) != nil {
			return
		}
		x.unsent = x.unsent[n:]
		x.connWindow -= n
		x.streamWindow -= n
	}
}

var errEnded = errors.New("the stream has ended")

// read handles one frame, and returns errEnded after the response's last.
func (x *http2Exchange) read() error {
	frame, err := x.frames.ReadFrame()
	ended := false
	switch f := frame.(type) {
	case *http2.SettingsFrame:
		if size, ok := f.Value(http2.SettingInitialWindowSize); ok {
			x.streamWindow += int(size) - x.initialWindow
			x.initialWindow = int(size)
		}
		if !f.IsAck() {
			_ = x.frames.WriteSettingsAck()
		}
	case *http2.PingFrame:
		_ = x.frames.WritePing(true, f.Data)
	case *http2.WindowUpdateFrame:
		if f.StreamID == 0 {
			x.connWindow += int(f.Increment)
		} else {
			x.streamWindow += int(f.Increment)
		}
	case *http2.MetaHeadersFrame:
		if err == nil {
			x.keepHead(f)
			ended = f.StreamEnded()
		}
	case *http2.DataFrame:
		x.response = append(x.response, f.Data()...)
		ended = f.StreamEnded()
	case *http2.RSTStreamFrame:
		err = io.ErrUnexpectedEOF
	case *http2.GoAwayFrame:
		if f.LastStreamID < stream || f.ErrCode != http2.ErrCodeNo {
			err = io.ErrUnexpectedEOF
		}
	}
	if ended {
		return errEnded
	}
	return err
}

// keepHead leaves out interim responses and trailers, which the text has no place for.
func (x *http2Exchange) keepHead(f *http2.MetaHeadersFrame) {
	status, _ := strconv.Atoi(f.PseudoValue("status"))
	if x.response != nil || isInterim(status) {
		return
	}
	x.response = []byte(strings.TrimSpace(fmt.Sprintf("HTTP/2 %d %s", status, http.StatusText(status))) + "\r\n")
	for _, field := range f.RegularFields() {
		x.response = fmt.Appendf(x.response, "%s: %s\r\n", field.Name, field.Value)
	}
	x.response = append(x.response, "\r\n"...)
	x.conn.startBody(httpmsg.Parse(x.response))
}
