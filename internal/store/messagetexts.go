package store

import (
	"belay/internal/httpmsg"
	"belay/internal/store/filter"
)

// messageTexts gives a filter the headers and bodies of one exchange after another.
type messageTexts interface {
	// text is filter.Subject.Text for the exchange with an id.
	text(id int64, part httpmsg.Part, p filter.Pattern) ([]byte, error)
}

// viewedTexts is the messageTexts of a query with a view.
type viewedTexts struct {
	view    View
	read    func() (httpmsg.Exchange, error) // the exchange that the filter is at
	current httpmsg.Exchange
}

func (v *viewedTexts) text(id int64, part httpmsg.Part, p filter.Pattern) (_ []byte, err error) {
	if v.current.ID != id {
		v.current, err = v.read()
		if err != nil {
			return nil, err
		}
	}
	return v.view.Text(v.current, part, p)
}

// capturedTexts is the messageTexts of a query with no view. It reads no body that the filter does not ask for,
// and remembers where a pattern is missing from a body that several exchanges share.
type capturedTexts struct {
	reader  *messageReader
	id      int64 // of the exchange that stored is from
	stored  storedMessages
	buffer  []byte
	met     idSet // the bodies that have been searched
	lacking map[bodySearch]bool
}

// A bodySearch is all that decides whether a pattern is found in a body.
type bodySearch struct {
	body            int64
	coding, pattern string
}

// mostLacking bounds what a capturedTexts remembers.
const mostLacking = 10_000

func newCapturedTexts() *capturedTexts {
	return &capturedTexts{met: idSet{}, lacking: map[bodySearch]bool{}}
}

// readFrom must be called for each new transaction.
func (c *capturedTexts) readFrom(reader *messageReader) { c.reader, c.id = reader, 0 }

func (c *capturedTexts) text(id int64, part httpmsg.Part, p filter.Pattern) (_ []byte, err error) {
	if c.id != id {
		c.id = 0
		c.stored, err = c.reader.read(id)
		if err != nil {
			return nil, err
		}
		c.id = id
	}
	m := c.stored.response
	if part&httpmsg.WholeRequest != 0 {
		m = c.stored.request
	}
	switch {
	case m.body == 0 || part&httpmsg.Bodies == 0:
		return filter.Captured(part, m.inline, m.inline), nil
	case part&httpmsg.Heads == 0 && c.met.has(m.body):
		return c.sharedBody(m, part, p)
	}
	c.met.add(m.body)
	return c.withBody(m, part)
}

func (c *capturedTexts) withBody(m storedMessage, part httpmsg.Part) (_ []byte, err error) {
	c.buffer, err = c.reader.appendWhole(c.buffer[:0], m)
	return filter.Captured(part, c.buffer, c.buffer), inExchange(c.id, err)
}

// sharedBody returns the text of a body that has been searched before, or nothing if p is not in it.
func (c *capturedTexts) sharedBody(m storedMessage, part httpmsg.Part, p filter.Pattern) ([]byte, error) {
	search := bodySearch{body: m.body, coding: httpmsg.Parse(m.inline).BodyCoding(), pattern: p.String()}
	if lacking, known := c.lacking[search]; lacking {
		return nil, nil
	} else if known {
		return c.withBody(m, part)
	}
	text, err := c.withBody(m, part)
	if err != nil {
		return nil, err
	}
	if len(c.lacking) == mostLacking {
		clear(c.lacking)
	}
	c.lacking[search] = !p.Match(text)
	if c.lacking[search] {
		return nil, nil
	}
	return text, nil
}
