package store

import (
	"database/sql/driver"
	"fmt"

	"belay/internal/httpmsg"
)

// The bits of the column exchanges.partial.
const (
	partialRequest  = 1
	partialResponse = 2
)

// partialColumn reads and writes the column exchanges.partial.
type partialColumn httpmsg.Partial

func partialOf(bits int64) httpmsg.Partial {
	return httpmsg.Partial{Request: bits&partialRequest != 0, Response: bits&partialResponse != 0}
}

func (p partialColumn) Value() (driver.Value, error) {
	var bits int64
	if p.Request {
		bits |= partialRequest
	}
	if p.Response {
		bits |= partialResponse
	}
	return bits, nil
}

func (p *partialColumn) Scan(value any) error {
	bits, ok := value.(int64)
	if !ok {
		return fmt.Errorf("the column partial holds a %T, not a number", value)
	}
	*p = partialColumn(partialOf(bits))
	return nil
}
