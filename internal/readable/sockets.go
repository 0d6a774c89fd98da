package readable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"belay/internal/httpmsg"
	"belay/privacy"
)

// A SocketMessage is one message of a WebSocket.
type SocketMessage struct {
	Direction httpmsg.Direction
	Partial   bool
	// Payload returns the redacted payload. It is called only for the messages that a view shows.
	Payload func() privacy.Clean
}

// briefMessage is the room of one message in a list.
const briefMessage = 300

func (m SocketMessage) body() body {
	s := newSource(m.Payload())
	return body{source: s, span: span{0, len(s.text)}}
}

// line returns the message on one line.
func (m SocketMessage) line(index, room int) privacy.Clean {
	sender := privacy.Fixed("?")
	switch m.Direction {
	case httpmsg.ToServer:
		sender = privacy.Fixed("client")
	case httpmsg.ToClient:
		sender = privacy.Fixed("server")
	case httpmsg.UnknownDirection:
	}
	if m.Partial {
		sender = privacy.Format("%s (partial)", sender)
	}
	b := m.body()
	f := newFolder(b.source, nil)
	f.depth = oneLineDepth
	packetType := span{0, packetTypeLength(b.text)}
	if document, isJSON := b.asJSON(); isJSON && !document.isRun && document.size()+packetType.size() == b.trimmed(b.span).size() {
		f.copy(packetType)
		f.write(document, room-f.size)
	} else {
		// The later lines of a text could pass for other messages.
		for i, line := range b.split(b.span, "\n", room/len(`\n`)) {
			if i > 0 {
				f.add(privacy.Fixed(`\n`))
			}
			if strings.Contains(b.at(line), "\n") || f.size+foldRoom > room && line.end < b.end {
				f.copyStart(span{line.start, b.end}, 0)
				break
			}
			if f.copyStart(line, room-f.size) {
				break
			}
		}
	}
	return privacy.Format("[%s] %s: %s", privacy.Number(index), sender, f.result())
}

// listMessages adds messages from an index on while they fit, and says how to go on.
func listMessages(messages []SocketMessage, from, room int) (out output) {
	share := min(max(room/max(len(messages)-from, 1), briefMessage), room/2)
	short := map[string]bool{}
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Payload = sync.OnceValue(messages[i].Payload)
	}
	for i := from; i < len(messages); i++ {
		if n := countRepeats(messages[i:], short); n >= fewestRepeats && out.size+noteRoom/4 < room {
			out.note(privacy.Format("[%s] to [%s] only repeat short messages above", privacy.Number(i), privacy.Number(i+n-1)))
			i += n - 1
			continue
		}
		if text, isShort := messages[i].shortText(); isShort {
			short[text] = true
		}
		line := messages[i].line(i, share)
		if i > from && out.size+length(line) >= room {
			out.note(privacy.Format("…(+%s messages); part=messages from=%s reads on", privacy.Number(len(messages)-i), privacy.Number(i)))
			break
		}
		out.quote(line)
	}
	return out
}

// fewestRepeats is how many heartbeats in a row are folded.
const fewestRepeats = 4

// shortText returns a message's direction and payload, and whether it is as short as a heartbeat.
func (m SocketMessage) shortText() (string, bool) {
	const longest = 32
	payload := m.Payload()
	// Folding a guess at a suspect would confirm it.
	return fmt.Sprint(m.Direction, " ", payload.String()), length(payload) <= longest && len(payload.Suspects()) == 0
}

// countRepeats counts the first messages that are among the short ones that were shown. It reads only so many.
func countRepeats(messages []SocketMessage, shown map[string]bool) (n int) {
	const most = 500
	for ; len(shown) > 0 && n < min(len(messages), most); n++ {
		if text, _ := messages[n].shortText(); !shown[text] {
			break
		}
	}
	return n
}

func countMessages(messages []SocketMessage) (out output) {
	out.note(privacy.Format("%s WebSocket messages; path=[0] reads one whole", privacy.Number(len(messages))))
	return out
}

// previewMessages shows the first messages and the last, under the handshake.
func previewMessages(messages []SocketMessage, w wish) output {
	room := body{}.roomFor(w)
	last := len(messages) - 1
	ending := messages[last].line(last, min(max(room/len(messages), briefMessage), room/3))
	out := countMessages(messages)
	out.append(listMessages(messages[:last], 0, room-length(ending)))
	out.quote(ending)
	return out
}

// showSocket lists the messages, or shows the one that a path starts with.
func showSocket(messages []SocketMessage, w wish) (out output) {
	switch {
	case len(messages) == 0:
		out.note(privacy.Fixed("no WebSocket messages are stored with this exchange"))
	case w.path != "":
		return showSocketMessage(messages, w)
	default:
		out = countMessages(messages)
		out.append(listMessages(messages, w.from, body{}.roomFor(w)))
	}
	return out
}

func showSocketMessage(messages []SocketMessage, w wish) (out output) {
	name, rest := cutStep(strings.TrimPrefix(strings.TrimPrefix(w.path, "$"), PartMessages))
	index, err := strconv.Atoi(name)
	if index < 0 {
		index += len(messages)
	}
	if err != nil || index < 0 || index >= len(messages) {
		out.note(privacy.Format("no such path: the messages are [0] to [%s]", privacy.Number(len(messages)-1)))
		return out
	}
	b := messages[index].body()
	if document, isJSON := b.asJSON(); isJSON && (rest != "" || w.from > 0 || !b.fitsWhole(b.size(), w)) {
		if rest == "" {
			out.quote(b.clipped(span{0, document.start}, briefElement))
		}
		w.path = "$" + rest
		out.append(b.showPath(document, []step{{index: index}}, w.in(w.room-out.size)))
		return out
	}
	b.again = privacy.Format("path=[%s] ", privacy.Number(index))
	return b.showText(b.span, w)
}
