package readable

import (
	"net/http"
	"path"
	"strings"

	"belay/internal/script"
	"belay/privacy"
)

// The parts of a script.
const (
	partCode      = "code"
	partEndpoints = "endpoints"
	partFunctions = "functions"
)

func (b body) isScript() bool {
	switch b.mediaType {
	case "", "text/plain", "application/octet-stream":
		extension := path.Ext(b.file)
		return b.size() > 0 && (extension == ".js" || extension == ".mjs")
	}
	return b.size() > 0 && (strings.HasSuffix(b.mediaType, "javascript") || strings.HasSuffix(b.mediaType, "ecmascript"))
}

// showScript shows a small script whole, and a large one as an outline. All offsets are those of the raw exchange.
func (b body) showScript(w wish) (out output) {
	const formattedGrowth = 5 // a fifth, at most, on real code
	switch {
	case w.path != "":
		return b.showFunction(w)
	case w.part == partCode, w.part == "" && (w.from > 0 || b.size()+b.size()/formattedGrowth <= b.roomFor(w)):
		return b.showCode(w.from, b.roomFor(w))
	case w.part == partEndpoints:
		return b.showList(b.addressEntries(b.outline()), privacy.Fixed(partEndpoints), w.from, b.roomFor(w))
	case w.part == partFunctions:
		return b.showList(b.functionEntries(b.outline()), privacy.Fixed(partFunctions), w.from, b.roomFor(w))
	case w.part != "":
		out.note(privacy.Fixed(noSuchPart + ", " + partCode + ", " + partEndpoints + ", " + partFunctions))
		return out
	}
	return b.showOutline(b.roomFor(w))
}

// outline reads the script without the tripwire's suspects, since a model names the function that it wants.
func (b body) outline() script.Outline { return script.OutlineOf(b.searchable()[b.start:b.end]) }

func (b body) within(s script.Span) span { return span{b.start + s.Start, b.start + s.End} }

// showCode shows the formatted code from an offset on.
func (b body) showCode(from, room int) (out output) {
	const indent = "\n        "
	at := min(max(CutPoint(b.text, from), b.start), b.end)
	e := b.excerpt()
	// copyUpTo reports whether all of it had room.
	copyUpTo := func(end int) bool {
		line := b.first(span{at, end}, room-e.size)
		if line.end < end && e.size > room/2 {
			return false // the next view starts with the whole line
		}
		e.copy(line)
		at = line.end
		return at == end
	}
	fits, outermost := true, -1
	for next := range script.Breaks(b.at(b.span)) {
		if b.start+next.At <= at {
			continue
		}
		fits = copyUpTo(b.start+next.At) && e.size+len(indent) < room
		if !fits {
			break
		}
		if outermost < 0 || next.Depth < outermost {
			outermost = max(next.Depth-1, 0)
		}
		e.add(privacy.Fixed(indent).Slice(0, 1+next.Depth-outermost))
	}
	if fits {
		copyUpTo(b.end)
	}
	out.quote(e.result())
	switch {
	case at < b.end:
		out.note(privacy.Format("…(+%s bytes); %spart=code from=%s reads on", privacy.Number(b.end-at), b.again, privacy.Number(at)))
	case e.size == 0:
		out.note(privacy.Format("the script ends at from=%s", privacy.Number(b.end)))
	case outermost >= 0:
		out.note(privacy.Join(privacy.Fixed("the script is formatted"), b.rawHint(max(from, b.start))))
	}
	return out
}

// showFunction shows the code from where a function is defined.
func (b body) showFunction(w wish) (out output) {
	const functionRoom, lead = 3000, 20
	name := strings.TrimSuffix(w.path[strings.LastIndexByte(w.path, '.')+1:], "()")
	for _, f := range b.outline().Functions {
		if at := b.within(f); b.searchable()[at.start:at.end] == name {
			before := b.text[max(at.start-lead, b.start):at.start]
			return b.showCode(at.start-len(before)+strings.LastIndexAny(before, ";{},\n")+1, min(b.roomFor(w), functionRoom))
		}
	}
	out.note(privacy.Fixed("no function has that name; part=functions lists them, and part=code from=N reads the code at @N"))
	return out
}

// An entry is one of an outline's lists. It is cut from the script only if it is shown.
type entry func() privacy.Clean

func (b body) placed(at span, room int) privacy.Clean {
	text, _, broken := strings.Cut(b.at(at), "\n")
	if broken {
		room = min(room, len(strings.TrimSuffix(text, "\r"))+foldRoom)
		return privacy.Format("%s… @%s", b.slice(b.trimmed(b.first(at, room-foldRoom))), privacy.Number(at.start))
	}
	return privacy.Format("%s @%s", b.clipped(at, room), privacy.Number(at.start))
}

const addressRoom = 130

func (b body) addressEntries(o script.Outline) (all []entry) {
	methods := map[string]privacy.Clean{
		http.MethodGet: privacy.Fixed("GET "), http.MethodHead: privacy.Fixed("HEAD "), http.MethodPost: privacy.Fixed("POST "),
		http.MethodPut: privacy.Fixed("PUT "), http.MethodPatch: privacy.Fixed("PATCH "), http.MethodDelete: privacy.Fixed("DELETE "),
	}
	for _, call := range o.Addresses {
		all = append(all, func() privacy.Clean {
			return privacy.Format("%s%s\n", methods[call.Method], b.placed(b.within(call.Span), addressRoom))
		})
	}
	return all
}

func (b body) functionEntries(o script.Outline) (all []entry) {
	const nameRoom = 80
	for _, name := range o.Functions {
		all = append(all, func() privacy.Clean { return privacy.Format("%s ", b.clipped(b.within(name), nameRoom)) })
	}
	return all
}

// showList shows as many entries of a part as fit, from an index on.
func (b body) showList(entries []entry, part privacy.Clean, from, room int) (out output) {
	e := b.excerpt()
	next := from
	for ; next < len(entries); next++ {
		text := entries[next]()
		if next > from && e.size+length(text) > room {
			break
		}
		e.add(text)
	}
	out.quote(e.result())
	if next < len(entries) {
		out.note(privacy.Format("…(+%s); part=%s from=%s reads on", privacy.Number(len(entries)-next), part, privacy.Number(next)))
	} else if e.size == 0 {
		out.note(privacy.Format("the script has %s %s", privacy.Number(len(entries)), part))
	}
	return out
}

func (b body) showOutline(room int) (out output) {
	const startRoom, headingRoom = 200, 120
	o := b.outline()
	out.note(privacy.Format("the outline of a script of %s bytes, which starts:", privacy.Number(b.size())))
	out.quote(b.clipped(b.span, min(startRoom, room/8)))
	if o.SourceMap.End > 0 {
		out.note(privacy.Format("source map: %s", b.placed(b.within(o.SourceMap), addressRoom)))
	}
	if sinks := b.sinks(o, room/5); length(sinks) > 0 {
		out.note(privacy.Fixed("sinks and sources:"))
		out.quote(sinks)
	}
	functions := b.functionEntries(o)
	if addresses := b.addressEntries(o); len(addresses) > 0 {
		out.note(privacy.Format("%s endpoints, URLs and paths, the likeliest calls first:", privacy.Number(len(addresses))))
		left := room - out.size - headingRoom
		out.append(b.showList(addresses, privacy.Fixed(partEndpoints), 0, left-min(left/4, len(functions)*len("functionName "))))
	}
	if len(functions) > 0 {
		// Hundreds of names are a library's or a bundle's, and their start says little.
		functionsRoom := 1500
		if len(functions) > 200 {
			functionsRoom = 300
		}
		out.note(privacy.Format("%s functions:", privacy.Number(len(functions))))
		out.append(b.showList(functions, privacy.Fixed(partFunctions), 0, min(room-out.size, functionsRoom)))
	}
	out.note(privacy.Fixed("part=code reads it formatted, with from=N at @N; path=NAME reads a function"))
	return out
}

func (b body) sinks(o script.Outline, room int) privacy.Clean {
	e := b.excerpt()
	for i, sink := range o.Sinks {
		if e.size+b.within(sink.Name).size()+len(" ×1234 @12345678 @12345678 @12345678; ")+moreRoom > room {
			e.add(privacy.Format("…(+%s)", privacy.Number(len(o.Sinks)-i)))
			break
		}
		e.copy(b.within(sink.Name))
		if sink.Count > len(sink.Uses) {
			e.add(privacy.Format(" ×%s", privacy.Number(sink.Count)))
		}
		for _, use := range sink.Uses {
			e.add(privacy.Format(" @%s", privacy.Number(b.start+use)))
		}
		e.add(privacy.Fixed("; "))
	}
	return e.result()
}
