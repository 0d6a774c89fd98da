package readable

import (
	"mime"
	"strings"

	"belay/privacy"
)

// smallForm is the size up to which a form reads well as it was sent.
const smallForm = 400

// A field is one of a form's, with what names it.
type field struct {
	labels []span
	value  span
}

func (f field) labelSize() (size int) {
	for _, label := range f.labels {
		size += label.size() + len("; ")
	}
	return size
}

// split returns the stretches of a span between separators, up to a limit. The last stretch holds all the rest.
func (s *source) split(whole span, separator string, limit int) (parts []span) {
	at := whole.start
	for _, text := range strings.SplitN(s.at(whole), separator, limit) {
		parts = append(parts, span{at, at + len(text)})
		at += len(text) + len(separator)
	}
	return parts
}

// showForm shows a URL-encoded form with a line for each field. The values stay encoded, as a payload's exact bytes matter.
func (b body) showForm(w wish) output {
	if b.size() <= min(smallForm, w.room) || !strings.Contains(b.at(b.span), "&") {
		return b.showText(b.span, w)
	}
	var fields []field
	for _, pair := range b.split(b.span, "&", max(w.room, 1)) {
		fields = append(fields, field{value: pair})
	}
	return b.showFields(fields, privacy.Fixed("a form, with a line for each field"), w)
}

// showMultipart shows each part's headers and content on a line, without the boundaries. A malformed body stays as it is.
func (b body) showMultipart(w wish) output {
	_, parameters, _ := mime.ParseMediaType(b.contentType)
	parts := b.split(b.span, "--"+parameters["boundary"], max(w.room, 1))
	if b.size() <= min(smallForm, w.room) || parameters["boundary"] == "" || len(parts) < 3 ||
		b.trimmed(parts[0]).size() > 0 || b.at(b.trimmed(parts[len(parts)-1])) != "--" {
		return b.showText(b.span, w)
	}
	var fields []field
	for _, part := range parts[1 : len(parts)-1] {
		part.start = b.trimmed(part).start
		m := newMessage(b.source, part, true)
		f := field{value: m.body}
		f.value.end = f.value.start + len(strings.TrimSuffix(strings.TrimSuffix(b.at(f.value), "\n"), "\r"))
		for _, line := range m.lines() {
			const usual = "Content-Disposition: form-data; "
			if hasPrefixFold(b.at(line), usual) {
				line.start += len(usual)
			}
			f.labels = append(f.labels, b.trimmed(line))
		}
		fields = append(fields, f)
	}
	return b.showFields(fields, privacy.Fixed("multipart, without its boundaries"), w)
}

// showFields shows all the fields that fit, and cuts the longest values first.
func (b body) showFields(fields []field, what privacy.Clean, w wish) (out output) {
	const shortestField, longestLabel = 60, 200
	room := b.roomFor(w)
	sizes := make([]int, len(fields))
	for i, f := range fields {
		sizes[i] = f.labelSize() + f.value.size() + 1
	}
	share := max(FairShare(sizes, room), shortestField)
	e := b.excerpt()
	unread := 0 // the first value that is cut
	for i, f := range fields {
		if e.size+max(min(sizes[i], share), f.labelSize()) > room {
			e.add(privacy.Format("…(+%s fields)", privacy.Number(len(fields)-i)))
			unread = append(f.labels, f.value)[0].start
			break
		}
		for n, label := range f.labels {
			e.copyStart(label, longestLabel)
			if n < len(f.labels)-1 {
				e.add(privacy.Fixed("; "))
			} else {
				e.add(privacy.Fixed(": "))
			}
		}
		if e.copyStart(f.value, share-f.labelSize()-1) && unread == 0 {
			unread = f.value.start
		}
		e.add(privacy.Fixed("\n"))
	}
	out.quote(e.result())
	out.note(privacy.Join(what, b.rawHint(max(unread, b.start))))
	return out
}
