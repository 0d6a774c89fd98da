package export

import (
	"bytes"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
)

var (
	// laterRequest is stricter than requestLine, since it is looked for in bodies too.
	laterRequest = lazyregexp.New(`^(?:[A-Z][A-Z_-]* (?:[^\n]+ HTTP/\d[\d.]*[ \t]*\r?\n:?[\w-]+:|/\S*\r?\n(?i:host):)|` +
		`(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) https?://\S+(?: HTTP/\d[\d.]*)?[ \t]*(?:\r?\n|$))`)
	firstChunk = lazyregexp.New(`^[0-9A-Fa-f]+\r?\n`)
	lastChunk  = lazyregexp.New(`\n0\r?\n`)
	// separatorLine is a line that people and REST clients put between requests.
	separatorLine = lazyregexp.New(`^(?:###.*|[-=*_#]{3,})?\s*$`)
)

func isLaterRequest(text []byte) bool {
	if len(text) == 0 || text[0] < 'A' || text[0] > 'Z' {
		return false
	}
	return laterRequest().Match(text[:min(len(text), maxField)])
}

// firstExchange returns the text of the first request with its response, and where the next request starts.
func firstExchange(text []byte) (exchange []byte, next int) {
	for {
		end, after := messageEnd(text[next:])
		end, next = next+end, next+after
		if next == len(text) {
			return text, next
		}
		if isLaterRequest(text[next:]) {
			return text[:end], next
		}
	}
}

// messageEnd returns where the first message ends, and where the next starts or else the text ends.
func messageEnd(text []byte) (end, next int) {
	next = nextMessage(text, 0)
	m := httpmsg.Parse(text[:next])
	// Whatever the chunks or a correct Content-Length cover is body, even if it looks like a request.
	inChunks := 0
	if m.Get("Transfer-Encoding") != "" && firstChunk().Match(m.Body) {
		if at := lastChunk().FindIndex(text[len(m.Head)-1:]); at != nil {
			inChunks = at[1] - 1
			next = nextMessage(text, len(m.Head)+inChunks-1)
		}
	}
	if size := sizeIn(m.Get("Content-Length")); size > inChunks && len(m.Head)+size <= len(text) {
		end = len(m.Head) + size
		if after := end + separatorsAt(text[end:]); after == len(text) || startsMessage(text[after:]) {
			return end, after
		}
	}
	// The body also includes all that comes before the end of a multipart body, and the echo of a TRACE.
	if boundary := boundaryOf(m.Get("Content-Type")); boundary != "" && bytes.Contains(m.Body, []byte("--"+boundary)) {
		if at := bytes.Index(text, []byte("--"+boundary+"--")); at > next {
			next = nextMessage(text, at)
		}
	} else if m.MediaType() == "message/http" && len(m.Body) == 0 {
		next = nextMessage(text, next)
	}
	end = next
	for end > len(m.Head) {
		start := max(len(m.Head), bytes.LastIndexByte(text[:end-1], '\n')+1)
		if !separatorLine().Match(text[start:end]) {
			break
		}
		end = start
	}
	if end > len(m.Head) && m.Get("Transfer-Encoding") == "" {
		return len(bytes.TrimRight(text[:end], "\r\n")), next
	}
	if end > len(m.Head) && end < next {
		end += bytes.IndexByte(text[end:], '\n') + 1 // the last chunk ends with an empty line
	}
	return end, next
}

func startsMessage(text []byte) bool { return statusLine().Match(text) || isLaterRequest(text) }

// nextMessage returns the start of the first line after from that starts a message, or len(text).
func nextMessage(text []byte, from int) int {
	for {
		i := bytes.IndexByte(text[from:], '\n')
		if i < 0 {
			return len(text)
		}
		from += i + 1
		if startsMessage(text[from:]) {
			return from
		}
	}
}

// separatorsAt returns the size of the empty lines and separator lines that text starts with.
func separatorsAt(text []byte) (size int) {
	for line := range bytes.Lines(text) {
		if !separatorLine().Match(line) {
			break
		}
		size += len(line)
	}
	return size
}
