// Package readable makes the view of an exchange that is meant for reading: short, with what a tester looks for, and with
// the argument that gets whatever it leaves out. Start with [View].
//
// A view is made after redaction, and only of slices of the redacted text, constants and numbers. So its markers, its legend
// and the tripwire's suspects are those of the text. It decodes no letter or digit, and never repeats an option.
//
// Routine headers are counted and not listed, unless their value is unusual or they are given twice. Cookies, credentials,
// CORS and security headers, banners and unknown headers always stay, so one that a view lacks was not sent. A body counts as
// JSON by its content, and one that does not fit shows its shape. A large script shows an outline, which misses an address
// that is wholly computed. Where traffic imitates a line of belay's own, one character is replaced.
package readable

import (
	"cmp"
	"strings"

	"belay/privacy"
)

const (
	// DefaultSize is the most bytes of a view, unless its options say otherwise.
	DefaultSize = 10_000
	// MinSize is the least that a view can be held to.
	MinSize = 500
	// longestHeadline is the room that each line of the heading has in any view.
	longestHeadline = 420
)

// The parts that any exchange has. A page and a script have more.
const (
	PartHeaders  = "headers"  // both heads, with the routine headers
	PartRequest  = "request"  // with all its headers
	PartResponse = "response" // likewise
	PartMessages = "messages" // the messages of a WebSocket

	// noSuchPart is the start of a note that lists the parts.
	noSuchPart = "offset=0 reads the raw bytes, and the parts here are " + PartHeaders + ", " + PartRequest + ", " + PartResponse
)

// Exchange is a redacted exchange, with what a view needs from beside it.
type Exchange struct {
	// Heading is belay's own lines about the exchange, with which each view starts.
	Heading                []privacy.Clean
	URL, Request, Response privacy.Clean
	// RawRequest is the request as the raw text has it, if that is not Request: the call that wrote a request sees more of it.
	RawRequest privacy.Clean
	// OtherPages returns the responses of a few other pages of the site, from which the view of a page learns what to fold.
	// It may be nil, and is called only for a page.
	OtherPages func() []privacy.Clean
	// Sent is set if a model wrote the request. Its view shows where the values that the model chose come back.
	Sent *Sent
	// Messages are those of the WebSocket that the exchange opened, oldest first.
	Messages []SocketMessage
}

// Options choose a view. The zero value is the whole exchange in DefaultSize.
type Options struct {
	Part string // one part of the exchange, or of its page or script
	Path string // a value in JSON, a function or an offset in a script, or a WebSocket message
	From int    // where to go on, as a view has said: a line of a page, an item, a message or an offset
	Size int    // the most bytes
}

// Raw returns the text whose bytes all offsets count: the request, a separator if it needs one, and the response.
func Raw(request, response privacy.Clean) privacy.Clean {
	if strings.HasSuffix(request.String(), "\n") {
		return privacy.Join(request, response)
	}
	return privacy.Join(request, privacy.Fixed("\n\n"), response)
}

// View returns the view of an exchange. If the options name something that is not there, it says what is.
func View(x Exchange, o Options) privacy.Clean {
	size := max(cmp.Or(o.Size, DefaultSize), MinSize)
	v := newView(x)
	var out output
	for _, line := range x.Heading {
		text := newSource(line)
		out.ownLine(text.clipped(span{0, length(line)}, max(size/10, longestHeadline)))
	}
	out.append(v.show(wish{
		part: strings.ToLower(strings.TrimSpace(o.Part)), path: strings.TrimSpace(o.Path), from: max(o.From, 0),
		room: size - out.size - len("\nbelay: \n"+imitationNote), brief: o.Size == 0 && o.Part == "" && o.Path == "" && o.From == 0,
	}))
	return out.result(size)
}

// A wish is what the reader wants of one part of an exchange.
type wish struct {
	part, path string
	from, room int
	brief      bool // the reader has asked for nothing special, so bulky data need not fill the room
}

func (w wish) in(room int) wish {
	w.room = room
	return w
}

type view struct {
	Exchange
	request, response message
}

func newView(x Exchange) view {
	raw := newSource(Raw(x.Request, x.Response))
	request := newMessage(raw, span{0, length(x.Request)}, true)
	if length(x.RawRequest) > 0 && x.RawRequest.String() != x.Request.String() {
		raw = newSource(Raw(x.RawRequest, x.Response))
	}
	return view{x, request, newMessage(raw, span{len(raw.text) - length(x.Response), len(raw.text)}, false)}
}

func (v view) show(w wish) output {
	ofBody := w
	ofBody.part = ""
	switch w.part {
	case PartHeaders:
		return v.showHeads(w.room)
	case PartRequest:
		return showMessage(v.request, v.requestBody(), ofBody)
	case PartResponse:
		return showMessage(v.response, v.responseBody(), ofBody)
	case PartMessages:
		return showSocket(v.Messages, w)
	case "body":
		return v.responseBody().show(ofBody)
	case "", "all", "overview":
	default:
		return v.responseBody().show(w)
	}
	switch {
	case w.path == "" && w.from == 0:
		return v.showWhole(ofBody)
	case len(v.Messages) > 0:
		return showSocket(v.Messages, w)
	case w.path != "" && !v.responseBody().takesPath() && v.requestBody().takesPath():
		return v.requestBody().show(ofBody)
	}
	return v.responseBody().show(ofBody)
}

func (v view) showHeads(room int) output {
	out := v.request.showHead(max(room-v.response.head.size(), room/2), false)
	out.append(v.response.showHead(room-out.size, false))
	return out
}

// showMessage shows one message with all its headers, or only the part of its body that is wished for.
func showMessage(m message, b body, w wish) (out output) {
	if w.path == "" && w.from == 0 {
		out = m.showHead(max(w.room/3, w.room-b.size()), false)
	}
	out.append(b.show(w.in(w.room - out.size)))
	return out
}

// showWhole shows both messages. What is left after the heads goes to the bodies, and most of it to the response's.
func (v view) showWhole(w wish) output {
	ending := v.countRoutine()
	fold := ending.size > 0
	ending.append(v.showReflections(w.room / 6))
	room := w.room - ending.size
	headRoom := func(m message) int { return max(room/4, room-len(m.text)+m.head.size()) }
	out := v.request.showHead(headRoom(v.request), fold)
	responseHead := v.response.showHead(headRoom(v.response), fold)
	room -= out.size + responseHead.size + len("\n\n\n\n")
	if body := v.requestBody().show(wish{room: max(room/3, room-v.response.body.size()), brief: w.brief}); body.size > 0 {
		out.append(body)
		out.blankLine()
		room -= body.size
	}
	body := v.responseBody().show(w.in(room))
	out.append(responseHead)
	out.append(body)
	if len(v.Messages) > 0 {
		out.append(previewMessages(v.Messages, w.in(room-body.size)))
	}
	out.append(ending)
	return out
}

// countRoutine returns the line that stands for the routine headers, or nothing if it would be longer than they are.
func (v view) countRoutine() (out output) {
	var counts []privacy.Clean
	saved := 0
	for _, m := range []message{v.request, v.response} {
		_, routine := m.sortLines()
		counts = append(counts, privacy.Number(len(routine)))
		for _, line := range routine {
			saved += line.size()
		}
	}
	const note = "part=headers adds %s+%s routine headers such as Accept and Date; no security or cookie header is left out"
	out.note(privacy.Format(note, counts...))
	if saved <= out.size {
		return output{}
	}
	return out
}
