package export

import (
	"bytes"
	"errors"

	"belay/burpapi/internal/export/archive"
)

// smallEntry is the size up to which a HAR entry is decoded straight from the read buffer. A larger entry is walked
// instead, and only the members that belay reads are held in memory.
const smallEntry = 1 << 20

const socketsMember = "_webSocketMessages"

// A memberTree names the wanted members of an object. Each has the tree of its own wanted members, or nil for all.
type memberTree map[string]memberTree

// entryMembers returns the members that harEntry has, except for the WebSocket messages.
func entryMembers() memberTree {
	body := memberTree{"mimeType": nil, "text": nil, "encoding": nil, "size": nil, "compression": nil, "_file": nil, "params": nil}
	return memberTree{
		"startedDateTime": nil, "comment": nil, "_connectionId": nil,
		"request": {
			"method": nil, "url": nil, "httpVersion": nil, "headers": nil, "cookies": nil, "queryString": nil,
			"bodySize": nil, "postData": body,
		},
		"response": {
			"status": nil, "statusText": nil, "httpVersion": nil, "headers": nil, "cookies": nil,
			"bodySize": nil, "content": body,
		},
	}
}

// readEntry yields the next entry of a HAR, and then its WebSocket messages.
func (j *jsonReader) readEntry() error {
	if text, small := j.smallValue(smallEntry); small {
		if text == nil {
			return errCut
		}
		emitted, err := j.emitEntry(j.entry.decode(text))
		if sockets := j.entry.Sockets; emitted && len(sockets) > 0 {
			err = j.socketMessages(bytes.NewReader(sockets))
		}
		return err
	}
	sockets := spool{folder: j.spoolFolder}
	defer sockets.close()
	emitted, err := j.readLargeEntry(&sockets)
	if emitted && !sockets.isEmpty() {
		err = j.socketMessages(&sockets)
	}
	return err
}

func (j *jsonReader) readLargeEntry(sockets *spool) (emitted bool, err error) {
	j.scratch.reset(maxEntry)
	fault := errNotEntry
	if j.has("{") {
		err = j.copyMembers(entryMembers(), sockets)
		fault = nil
	} else {
		err = j.skipValue()
	}
	switch {
	case errors.Is(err, errNotJSON):
		fault = errNotJSON
	case err != nil:
		return false, err
	case sockets.err != nil:
		return false, SpoolError{sockets.err}
	case j.scratch.over:
		fault = errTooLarge
	case fault == nil:
		fault = j.entry.decode(j.scratch.data)
	}
	return j.emitEntry(fault)
}

// copyMembers copies the wanted members of the next object to the scratch buffer. It reads to the object's end even if
// the object is not valid.
func (j *jsonReader) copyMembers(wanted memberTree, sockets *spool) error {
	separator := `"`
	j.scratch.add([]byte("{"))
	err := j.members(func(name string) error {
		inner, isWanted := wanted[name]
		switch {
		case name == socketsMember && sockets != nil:
			return j.value(&cappedBuffer{to: sockets})
		case !isWanted:
			return j.skipValue()
		}
		j.scratch.add([]byte(separator + name + `":`))
		separator = `,"`
		switch {
		case name == "comment":
			return j.copyComment()
		case inner != nil && j.has("{"):
			return j.copyMembers(inner, nil)
		}
		return j.value(&j.scratch)
	})
	j.scratch.add([]byte("}"))
	if errors.Is(err, errNotJSON) && j.valueFrom(valueScanner{depth: 1}, &cappedBuffer{}) != nil {
		return errCut
	}
	return err
}

func (j *jsonReader) copyComment() error {
	comment := cappedBuffer{limit: maxField}
	err := j.value(&comment)
	if comment.over {
		comment.data = []byte(`"the comment is over 1 MiB, and left out"`)
	}
	j.scratch.add(comment.data)
	return err
}

// emitEntry yields the entry that was decoded or, if fault is set, the reason why it is skipped. It reports whether
// it yielded an exchange.
func (j *jsonReader) emitEntry(fault error) (emitted bool, err error) {
	var item Item
	if fault == nil && j.zip != nil {
		fault = j.entry.attach(j.zip)
	}
	if errors.Is(fault, archive.ErrBomb) {
		return false, fault
	}
	if fault == nil {
		item, fault = j.entry.item(j.times)
	}
	if fault == nil && j.chrome.observe(&j.entry, &item) {
		err = j.yieldItem(Item{Unstripped: true})
	}
	if item.isTooLarge() {
		fault = errTooLarge
	}
	if err == nil {
		err = j.emit(item, fault)
	}
	return fault == nil && err == nil, err
}
