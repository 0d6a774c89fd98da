package link

import (
	"context"
	"errors"
	"slices"
	"time"

	"belay/burpapi"
	"belay/burpapi/internal/align"
	"belay/internal/match"
	"belay/internal/record"
	"belay/internal/wait"
)

const (
	// rowsPerCall bounds the rows that the extension holds at once. Each call has Burp look at every row's number.
	rowsPerCall = 5000

	tooLargeAdvice = "some messages in Burp are over the limit of 64 MiB, so belay has only their starts"
)

var errRenumbered = errors.New("the rows in Burp got new numbers while they were being read; sync again")

// A historyCopier keeps the stored rows equal to Burp's. It compares an index of Burp's rows, which holds no message,
// with the stored entries, and fetches the rows that differ. So there is no place to lose: a copy that was cut off just goes on.
type historyCopier struct {
	attachment   *attachment
	project      *claimedProject
	placeholders match.Placeholders

	recent    *window   // nil until the whole index has been compared
	undecided bool      // the last copy could not tell whose project Burp holds
	restUntil time.Time // leaves Burp at least half its time, however fast the traffic comes
}

func (h *historyCopier) copy(ctx context.Context, o burpapi.SyncOptions) error {
	if h.recent == nil {
		return h.copyAll(ctx, o)
	}
	if err := wait.For(ctx, time.Until(h.restUntil)); err != nil {
		return err
	}
	asked := time.Now()
	index, err := readIndex(ctx, h.attachment, h.recent.after, h.recent.unanswered())
	if err != nil {
		return err
	}
	h.restUntil = time.Now().Add(min(max(time.Since(asked), 20*time.Millisecond), time.Second))
	if h.recent.lostAny(index) || h.recent.renumbered(index) {
		return h.copyAll(ctx, o)
	}
	return h.copyChanged(ctx, index)
}

// copyAll compares the whole index. Rows that were stored under other numbers, or under none, are first found by their content.
func (h *historyCopier) copyAll(ctx context.Context, o burpapi.SyncOptions) error {
	h.recent = nil
	index, err := readIndex(ctx, h.attachment, 0, nil)
	if err != nil {
		return err
	}
	entries, err := h.project.Entries(ctx)
	if err != nil {
		return err
	}
	all := newWindow(entries)
	unnumbered := slices.ContainsFunc(entries, func(e match.Entry) bool { return !e.Numbered() })
	if len(entries) == 0 || unnumbered || all.renumbered(index) {
		certain, err := h.project.isCertain(ctx)
		if err != nil {
			return err
		}
		h.undecided, err = align.Renumber(ctx, h.project, h.placeholders, o, certain && !unnumbered,
			func(visit func(align.Row) error) error {
				return eachRow(ctx, h.attachment, index, func(row align.Row, _ *record.Record) error { return visit(row) })
			})
		if err != nil || h.undecided {
			return err
		}
		entries, err = h.project.Entries(ctx)
		if err != nil {
			return err
		}
		all = newWindow(entries)
	}
	if len(entries) > 0 && len(index) > 0 {
		if err := h.project.confirm(ctx); err != nil {
			return err
		}
	}
	h.recent = all
	return h.copyChanged(ctx, index)
}

func (h *historyCopier) copyChanged(ctx context.Context, index []listedRow) error {
	rows := batch[burpapi.Row]{store: func(rows []burpapi.Row) error {
		if err := h.project.confirm(ctx); err != nil {
			return err
		}
		entries, err := h.project.Put(ctx, rows)
		h.recent.add(entries)
		return err
	}}
	err := eachRow(ctx, h.attachment, h.recent.changed(index), func(shown align.Row, r *record.Record) error {
		row := burpapi.Row{ID: shown.Number, Fingerprint: align.FingerprintOf(shown), Exchange: exchangeOf(r), Advice: tooLargeAdvice}
		return rows.add(row, len(row.Exchange.Request)+len(row.Exchange.Response))
	})
	if err != nil {
		return err
	}
	if err := rows.flush(); err != nil {
		return err
	}
	h.recent.moveTo(index)
	return nil
}

// eachRow visits those of the listed rows that Burp still has. Each is shown with its request as the browser made it,
// since the other extensions show that one; the record has the request that the target got.
func eachRow(ctx context.Context, a *attachment, listed []listedRow, visit func(align.Row, *record.Record) error) error {
	for page := range slices.Chunk(listed, rowsPerCall) {
		call := record.New("rows")
		stamps := make(map[int64]match.Stamp, len(page))
		for _, row := range page {
			call.WithNumbers("id", row.number)
			stamps[row.number] = row.stamp
		}
		_, err := a.read(ctx, call, func(r *record.Record) error {
			shown := align.Row{Exchange: exchangeOf(r), Number: r.Number("id")}
			if !stamps[shown.Number].SameTime(match.StampOf(shown.Time, "")) {
				return errRenumbered
			}
			if unedited := r.Bytes("unedited"); len(unedited) > 0 {
				shown.Request = unedited
			}
			return visit(shown, r)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
