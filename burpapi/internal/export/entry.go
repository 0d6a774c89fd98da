package export

import (
	"bytes"
	"errors"
)

// An entry of a HAR is decoded from the read buffer if it is small. A large one
// is walked instead, and only the members that belay reads are held in memory.
const smallEntry = 1 << 20

const socketsMember = "_webSocketMessages"

// memberTree names members of an object, each with those of its own that are wanted, or nil for all.
type memberTree map[string]memberTree

// entryMembers are those that harEntry has, but for the WebSocket messages.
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
		err = j.value(&sink{})
	}
	switch {
	case errors.Is(err, errNotJSON):
		fault = errNotJSON
	case err != nil:
		return false, err
	case sockets.err != nil:
		return false, sockets.failure()
	case j.scratch.over:
		fault = errTooLarge
	case fault == nil:
		fault = j.entry.decode(j.scratch.data)
	}
	return j.emitEntry(fault)
}

// copyMembers moves the wanted members of the next object to the scratch buffer. It reads to the object's end even if that is not valid.
func (j *jsonReader) copyMembers(wanted memberTree, sockets *spool) error {
	separator := `"`
	j.scratch.add([]byte("{"))
	err := j.members(func(name string) error {
		inner, isWanted := wanted[name]
		switch {
		case name == socketsMember && sockets != nil:
			return j.value(&sink{to: sockets})
		case !isWanted:
			return j.value(&sink{})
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
	if errors.Is(err, errNotJSON) && j.valueFrom(framer{depth: 1}, &sink{}) != nil {
		return errCut
	}
	return err
}

func (j *jsonReader) copyComment() error {
	comment := sink{limit: maxField}
	err := j.value(&comment)
	if comment.over {
		comment.data = []byte(`"the comment is over 1 MiB, and left out"`)
	}
	j.scratch.add(comment.data)
	return err
}

// emitEntry yields the entry that was decoded or, if fault is set, why there is none. It reports whether an exchange was taken.
func (j *jsonReader) emitEntry(fault error) (emitted bool, err error) {
	var item Item
	if fault == nil {
		item, fault = j.entry.item(j.clock)
	}
	if fault == nil && j.chrome.observe(&j.entry, &item) {
		err = j.send(Item{Unstripped: true})
	}
	if item.isTooLarge() {
		fault = errTooLarge
	}
	if err == nil {
		err = j.emit(item, fault)
	}
	return fault == nil && err == nil, err
}
