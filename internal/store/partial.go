package store

import (
	"database/sql/driver"
	"fmt"

	"belay/internal/httpmsg"
)

// The exchanges that wait for their other half. Each condition is that of an index.
const (
	isPartial  = `partial AND source IN ('burp', 'belay')` // what a file left partial is paired by earlierImports
	isUnpulled = `NOT pulled AND NOT partial AND captured IS NOT NULL AND source != 'belay'`
)

// An exchangePool is the match.Pool of the exchanges that meet one of those conditions.
type exchangePool struct {
	w         *exchangeWriter
	condition string
}

func (p exchangePool) After(endpoint string, id int64) ([]int64, error) {
	query := `SELECT id FROM exchanges WHERE endpoint = ? AND id > ? AND ` + p.condition + ` ORDER BY id`
	// There is seldom any, and a prepared statement finds that out faster.
	if first, err := p.w.id(query+` LIMIT 1`, []byte(endpoint), id); first == 0 {
		return nil, err
	}
	return collect(p.w.ctx, p.w, scanID, query, []byte(endpoint), id)
}

func (p exchangePool) Load(id int64) (httpmsg.Exchange, error) { return p.w.load(id, p.condition) }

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
