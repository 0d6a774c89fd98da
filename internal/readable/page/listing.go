package page

import (
	"math"
	"slices"
	"strings"

	"belay/privacy"
)

// A Listing is what a page holds, a line for each thing, for comparing it with another page. Unlike a view it has no budget,
// and nothing that depends on where a thing stands: no offsets and no numbers of forms.
type Listing struct {
	// Content starts with the title and the text, in lines that start with "| " or "~ ". Forms, links, scripts, comments and
	// data follow.
	Content privacy.Clean
	Frame   privacy.Clean // the same for the navigation and the footer
	Cut     bool          // the page is too large, and its end was not read
}

// List returns the listing of a redacted HTML body. Of the options, it reads URL and IsXML.
func List(body privacy.Clean, o Options) Listing {
	v := newViewer(body, Options{URL: o.URL, IsXML: o.IsXML})
	for _, b := range v.blocks {
		b.inFrame = b.landmark && !b.alert
		b.runs = slices.DeleteFunc(b.runs, func(r run) bool { return r.form != nil })
	}
	var content []line
	if title := v.trim(v.title); !title.empty() {
		content = append(content, newLine(privacy.Fixed("| title: ")).with(v.clipped(title, detailedValue)...))
	}
	content = append(content, v.textLines(false)...)
	for _, f := range v.forms {
		head := v.formHead(f)
		head.pieces[0] = own(privacy.Fixed("form "))
		content = append(append(content, head), v.fieldLines(newLine(privacy.Fixed("field of")).with(v.action(f)...), f.fields)...)
	}
	content = append(content, v.fieldLines(newLine(privacy.Fixed("field in no form")), v.loose)...)
	return Listing{
		Content: v.withoutOffsets(append(content, v.namedItemLines(false)...)),
		Frame:   v.withoutOffsets(append(v.textLines(true), v.namedItemLines(true)...)),
		Cut:     v.read < len(v.source) || v.listedCode > mostListedCode,
	}
}

// fieldLines gives each field a line of its own, which starts with head.
func (v *viewer) fieldLines(head line, fields []*field) (lines []line) {
	for _, f := range fields {
		lines = append(lines, v.withFields(line{pieces: slices.Clone(head.pieces)}, []*field{f}, inDetail)...)
	}
	return lines
}

// namedItemLines describes the items inside or outside the navigation and the footer. Each line starts with its kind.
func (v *viewer) namedItemLines(inLandmark bool) (lines []line) {
	kinds := map[Part]privacy.Clean{
		Links: privacy.Fixed("link"), Scripts: privacy.Fixed("script"), Comments: privacy.Fixed("comment"), Data: privacy.Fixed("data"),
	}
	for _, it := range v.items {
		// Which scripts a page loads is part of its content, though a view may fold them.
		if it.minor || it.inText || it.kind == style || inLandmark != (it.landmark && it.part != Scripts) {
			continue
		}
		describe, kind := v.codeLines, kinds[it.part]
		if it.kind == named {
			describe, kind = v.namedLines, privacy.Format("%s ", kind)
		}
		described := describe(it, inFull)
		described[0].pieces[0] = own(kind)
		lines = append(lines, described...)
	}
	return lines
}

// mostListedCode bounds the scripts and the data that a listing gives in full.
const mostListedCode = 1 << 20

// statements gives all of some code or data. Its lines end where its text says, so that a change moves no other line's end.
func (v *viewer) statements(head line, s span, isCode bool) []line {
	v.listedCode += s.len()
	if v.listedCode > mostListedCode {
		return v.excerpt(head, []span{s}, inDetail, isCode)
	}
	lines := []line{head}
	for start := s.start; start < s.end; {
		end := min(start+lineLength, s.end)
		if i := strings.IndexAny(v.source[start:end], "\n}"); i >= 0 && s.len() > briefCode {
			end -= len(strings.TrimLeft(v.source[start+i:end], "}]),; \t\r\n"))
		} else if end < s.end {
			end = v.cutBefore(start, end)
		}
		if start > s.start {
			lines = append(lines, newLine(privacy.Fixed("   ")))
		}
		lines[len(lines)-1] = lines[len(lines)-1].with(piece{span: span{start, end}, isCode: isCode})
		start = end
	}
	return lines
}

func (v *viewer) withoutOffsets(lines []line) privacy.Clean {
	for _, l := range lines {
		for i, p := range l.pieces {
			if before, offset, found := strings.Cut(p.own.String(), " @"); found {
				after := strings.TrimLeft(offset, "0123456789")
				l.pieces[i].own = privacy.Join(p.own.Slice(0, len(before)), p.own.Slice(len(p.own.String())-len(after), len(after)))
			}
		}
	}
	return privacy.Join(v.renderUpTo(lines, math.MaxInt)...)
}
