package export

import (
	"bytes"
	"errors"
	"fmt"

	"belay/burpapi/internal/export/caido"
	"belay/burpapi/internal/export/command"
	"belay/burpapi/internal/export/mitmproxy"
	"belay/burpapi/internal/export/postman"
	"belay/internal/httpmsg"
)

// This file feeds the formats that have a package of their own.

// maxDocument is the limit for what must be in memory whole: a Postman collection, or one of mitmproxy's flows.
const maxDocument = 4 * httpmsg.MaxSize

var errDocumentTooLarge = errors.New("the collection is over the 256 MiB limit; export it without its saved responses")

// ErrOtherCommand is the reason for skipping a command that sends no request.
var ErrOtherCommand = command.ErrOther

func (r *reader) readCommands() error {
	script := r.peek(httpmsg.MaxSize + 1)
	if len(script) > httpmsg.MaxSize {
		return errors.New("the commands are over the 64 MiB limit; split the file")
	}
	if err := r.failure(); err != nil {
		return err
	}
	for x, fault := range command.Requests(string(script)) {
		if _, ends := errors.AsType[command.SyntaxError](fault); ends {
			return fmt.Errorf("%w; copy the command again", fault)
		}
		if err := r.emit(Item{Exchange: x, Warning: x.Note}, fault); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readCollection(members map[string][]byte) error {
	collection, err := postman.Parse(members)
	if err != nil {
		return err
	}
	for request, fault := range collection.Requests() {
		if errors.Is(fault, postman.ErrTooLarge) {
			return fault
		}
		item := Item{Exchange: request.Exchange, Warning: request.Note}
		item.Exchange.Note = ""
		addNote(&item.Exchange, request.Name)
		addNote(&item.Exchange, request.Note)
		if err := r.emit(item, fault); err != nil {
			return err
		}
	}
	if advice := collection.Advice(); advice != "" {
		return r.yieldItem(Item{Advice: advice})
	}
	return nil
}

func (r *reader) readFlows() error {
	for _, more := r.skipAny(space); more; _, more = r.skipAny(space) {
		size, ok := mitmproxy.SizeOfNext(r.peek(sniffSize))
		if !ok {
			return errCut
		}
		if size > maxDocument {
			if !r.discard(size) {
				return errCut
			}
			if err := r.emit(Item{}, errors.New("the flow is over the 256 MiB limit")); err != nil {
				return err
			}
			continue
		}
		if len(r.peek(size)) < size {
			return errCut
		}
		if err := r.emitFlow(r.unread[:size]); err != nil {
			return err
		}
		r.skip(size)
	}
	return nil
}

func (r *reader) emitFlow(written []byte) error {
	flow, fault := mitmproxy.Parse(written)
	if errors.Is(fault, mitmproxy.ErrDamaged) {
		return errCut
	}
	item := Item{Exchange: flow.Exchange}
	if err := r.emit(item, fault); err != nil || fault != nil || item.isTooLarge() {
		return err
	}
	for m := range flow.Messages() {
		if err := r.yieldItem(Item{Message: &m}); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readCaidoJSON() error {
	var entry cappedBuffer
	for r.skipPrefix("[") {
		for r.skipAny(space + ","); !r.skipPrefix("]"); r.skipAny(space + ",") {
			entry.reset(maxEntry)
			if err := r.value(&entry); err != nil {
				return err
			}
			row, fault := caido.ParseJSON(entry.data)
			if entry.over {
				fault = errTooLarge
			}
			if err := r.emitCaido(row, fault); err != nil {
				return err
			}
		}
		if _, more := r.skipAny(space); !more {
			return nil
		}
	}
	return errCut
}

func (r *reader) readCaidoCSV() error {
	var table caido.Table
	var line cappedBuffer
	end := "\n"
	if !bytes.Contains(r.peek(sniffSize), lf) {
		end = "\r"
	}
	for _, more := r.skipAny(space); more; _, more = r.skipAny(space) {
		line.reset(2*maxEncoded + maxField)
		r.copyUntil(end, &line)
		row, isRow, fault := table.ParseLine(bytes.TrimSpace(line.data))
		if line.over {
			isRow, fault = true, errTooLarge
		}
		if !isRow {
			continue
		}
		if err := r.emitCaido(row, fault); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) emitCaido(row caido.Row, fault error) error {
	if fault != nil {
		return r.emit(Item{}, fault)
	}
	x, fault := row.Exchange()
	if fault == nil {
		r.times.setTime(&x, row.Time())
	}
	return r.emit(Item{Exchange: x}, fault)
}
