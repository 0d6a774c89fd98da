// Package export reads files of captured traffic, one entry at a time.
//
// Start with Read, which picks the format by the file's content. The files of each format start with its name. A format
// that needs none of this package's repairs has a package below it, and a few lines in formats.go.
// Exporters and editors change the bytes that they save, so each format has code that restores a message where a
// recorded size proves what it was, and marks it as partial otherwise.
//
// So text that was decoded from another charset, a form that is only a list of parameters, and XML whose line ends an editor
// changed are restored if a length fits. A body that is absent, short or has U+FFFD for bytes is partial, and so is a request
// body that was decompressed; a decompressed response is whole. A raw request that is shorter than its Content-Length counts
// as edited, unless its body is absent or unfinished. A HAR from Chrome with no Cookie, Authorization or Set-Cookie is taken
// for its default export, which leaves those out.
package export

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	"belay/burpapi/internal/export/archive"
	"belay/burpapi/internal/export/caido"
	"belay/burpapi/internal/export/command"
	"belay/burpapi/internal/export/foreign"
	"belay/burpapi/internal/export/lazy"
	"belay/burpapi/internal/export/mitmproxy"
	"belay/internal/httpmsg"
	"belay/internal/userfile"
)

// Item is one entry of a file: an exchange, a WebSocket message, an issue, a scope, or the reason why it was skipped.
type Item struct {
	Exchange  httpmsg.Exchange
	AsWritten *httpmsg.Exchange // if Exchange was repaired or marked, the exchange as the file has it
	Warning   string            // about Exchange, such as a damaged body that was kept as captured
	Evidence  bool              // Exchange belongs to the next Issue

	// Each of these comes instead of an Exchange.
	Message    *httpmsg.SocketMessage // a message of the last Exchange, which is its handshake
	Issue      *httpmsg.Issue         // in a scanner report
	Scope      []byte                 // for a Burp settings file: its target.scope alone
	Skipped    error                  // for one bad entry: which one and why
	Unstripped bool                   // the exchanges since the last Advice are not Stripped after all
	Advice     string                 // for the tester, about a whole document that has ended
}

// maxEncoded is the most base64, with its line breaks, that one message can take.
const maxEncoded = httpmsg.MaxSize / 10 * 14

// sniffSize is how much of a file's start is looked at to tell its format.
const sniffSize = 16 << 10

const formats = `give a HAR, Burp's "Save items" XML, raw requests, curl commands, or what else belay import --help lists`

var (
	errNotExport = errors.New("not an export that belay can read; " + formats)
	errComment   = errors.New("the file starts with a comment or a Markdown fence; remove that, and " + formats)
	errTooLarge  = errors.New("a message is over the 64 MiB limit")
	errNotJSON   = errors.New("it is not valid JSON")
	errNotEntry  = errors.New("it is not a HAR entry")
	errCut       = errors.New("cut")
	errStopped   = errors.New("the caller wants no more")
)

// reader is the state that all formats share.
type reader struct {
	*lookaheadReader
	yield       func(Item) bool
	entries     int // how many have been read, including the skipped ones
	times       timeParser
	spoolFolder string
	zip         *archive.Zip // the archive that holds the file, if any
}

// Read passes each entry of a file to yield, until yield returns false. A zip, and WebSocket messages that are too
// large for memory, wait in a file in spoolFolder, unless that is "".
func Read(file io.Reader, spoolFolder string, yield func(Item) bool) error {
	r := reader{yield: yield, times: timeParser{}, spoolFolder: spoolFolder}
	if err := r.readPacked(bufio.NewReaderSize(file, readSize)); !errors.Is(err, errStopped) {
		return err
	}
	return nil
}

// readFile reads a file that is not packed, or no longer.
func (r *reader) readFile(file io.Reader) error {
	r.lookaheadReader = &lookaheadReader{from: userfile.Decode(file)}
	start := bytes.Clone(r.peek(sniffSize))
	err := r.read()
	switch failure := r.failure(); {
	case errors.Is(err, errStopped):
		return err
	case errors.Is(failure, archive.ErrBomb):
		return failure
	case errors.Is(failure, archive.ErrDamaged), failure == nil && errors.Is(err, errCut):
		return cmp.Or(r.nameForeign(start), fmt.Errorf("the file is cut or damaged %s; export it again to get the rest", r.position()))
	case failure != nil:
		return readingFailed(failure)
	case err != nil:
		return cmp.Or(r.nameForeign(start), err)
	}
	return nil
}

func readingFailed(cause error) error {
	return fmt.Errorf("reading failed: %w; check the file and import it again", cause)
}

// nameForeign names the format of a file that gave no entry, if it is one that belay knows and does not read.
func (r *reader) nameForeign(start []byte) error {
	if r.entries > 0 {
		return nil
	}
	return foreign.ByStart(start)
}

func (r *reader) read() error {
	if _, ok := r.skipAny(space); !ok {
		return errors.New("the file is empty; " + formats)
	}
	start := r.peek(sniffSize)
	if read := readerFor(start); read != nil {
		return read(r)
	}
	switch {
	case r.has("<"):
		return r.readXML()
	case r.has("{"):
		return r.readJSON()
	case r.hasYAMLDefinition(start):
		return r.readYAMLDefinition()
	case r.has("```") || r.has("//") || r.has("/*"):
		return errComment
	case !requestLine().Match(start) && !statusLine().Match(start) && command.Holds(start) && foreign.ByStart(start) == nil:
		return r.readCommands()
	case r.has("#"):
		return errComment
	}
	return r.readRaw()
}

// readerFor returns the reader of a format that its first bytes leave in no doubt, or nil.
func readerFor(start []byte) func(*reader) error {
	switch {
	case command.Starts(start):
		return (*reader).readCommands
	case burpLogStart().Match(start):
		return (*reader).readBurpLog
	case zapStart().Match(start):
		return (*reader).readZAP
	case mitmproxy.Starts(start):
		return (*reader).readFlows
	case caido.StartsCSV(start):
		return (*reader).readCaidoCSV
	case caido.StartsJSON(start):
		return (*reader).readCaidoJSON
	}
	return nil
}

// trafficJSON matches the start of a HAR or a Postman collection.
var trafficJSON = lazy.Regexp(`^\{\s*(?:"log"\s*:\s*\{\s*"(?:version|creator|entries|pages)"|` +
	`[\s\S]*"https://schema\.(?:get)?postman\.com/)`)

// IsTraffic reports whether a text starts as commands, a log or an export do. It is false for raw requests.
func IsTraffic(text string) bool {
	start := bytes.TrimLeft([]byte(text[:min(len(text), sniffSize)]), space+"\ufeff")
	return readerFor(start) != nil || trafficJSON().Match(start)
}

func (r *reader) position() string {
	if r.entries == 0 {
		return "before its first whole entry"
	}
	return fmt.Sprintf("after entry %d", r.entries)
}

func (item Item) isTooLarge() bool {
	return max(len(item.Exchange.Request), len(item.Exchange.Response)) > httpmsg.MaxSize
}

// emit yields the next entry. If fault is set, it yields the reason why the entry is skipped in place of item.
func (r *reader) emit(item Item, fault error) error {
	r.entries++
	if item.isTooLarge() {
		fault = errTooLarge
	}
	if fault != nil {
		return r.yieldItem(r.skipped(fault))
	}
	if err := gzipFault(item.Exchange.Response); err != nil {
		item.Warning = joinRemarks(item.Warning, fmt.Sprintf("the response body is kept as captured (%v)", err))
	}
	if item.Warning != "" {
		item.Warning = fmt.Sprintf("entry %d: %s", r.entries, item.Warning)
	}
	return r.yieldItem(item)
}

func (r *reader) skipped(fault error) Item {
	return Item{Skipped: fmt.Errorf("entry %d: %w; check it in the tool that wrote the file", r.entries, fault)}
}

// itemOf returns the item for a repaired exchange. It keeps the exchange as written too, if the two differ.
func itemOf(written, repaired httpmsg.Exchange) Item {
	same := bytes.Equal(written.Request, repaired.Request) && bytes.Equal(written.Response, repaired.Response)
	if same && written.Target == repaired.Target && written.Note == repaired.Note && !repaired.Partial.Any() {
		return Item{Exchange: repaired}
	}
	return Item{Exchange: repaired, AsWritten: new(written)}
}

func (r *reader) yieldItem(item Item) error {
	if !r.yield(item) {
		return errStopped
	}
	return nil
}

// gzipFault reports a damaged gzip body. It leaves other codings alone: without a signature, a body that the exporter
// has unpacked cannot be told from a damaged one.
func gzipFault(response []byte) error {
	head, body, _ := bytes.Cut(response, []byte("\r\n\r\n"))
	const chunkLine = 16
	if !bytes.Contains(head, []byte("gzip")) || !bytes.Contains(body[:min(len(body), chunkLine)], []byte("\x1f\x8b")) {
		return nil
	}
	_, err := httpmsg.Parse(response).Content()
	return err
}

// appendBase64 decodes base64. It accepts white space, missing padding and the URL alphabet.
func appendBase64(dst, text []byte) ([]byte, error) {
	if out, err := base64.StdEncoding.AppendDecode(dst, text); err == nil {
		return out, nil
	}
	tidy := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", "-", "+", "_", "/").Replace(string(text))
	return base64.RawStdEncoding.AppendDecode(dst, []byte(strings.TrimRight(tidy, "=")))
}

func addNote(x *httpmsg.Exchange, note string) {
	x.Note = joinRemarks(x.Note, strings.ToValidUTF8(strings.TrimSpace(note), "\ufffd"))
}

func joinRemarks(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}
