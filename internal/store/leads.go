package store

import (
	"context"
	"fmt"
)

// mostSureOfALead is the highest confidence of a finding that a check may close by finding nothing. One above it quotes
// traffic that shows the fault, which stays true even if a probe does not show it again.
const mostSureOfALead = 60

// CloseLead dismisses the open lead with a key, since its check found nothing, as an exchange shows.
// It leaves alone what the tester has judged or rated. It returns the lead's id, or 0 if it closed none.
func (s Findings) CloseLead(ctx context.Context, key string, exchange int64) (closed int64, err error) {
	id, err := s.IDOf(ctx, key)
	if id == 0 {
		return 0, err
	}
	err = s.db.write(ctx, func(tx *transaction) error {
		closed, err = tx.id(`UPDATE findings SET state = 'dismissed', observed = observed || ? WHERE id = ? AND state = 'open'
			AND local_version != 0 AND confidence <= ? AND NOT judged AND rated IS NULL RETURNING id`,
			fmt.Sprintf(" A check found no fault here, as in #%d.", exchange), id, mostSureOfALead)
		return err
	})
	return closed, err
}

// ReopenLeads opens again those of some findings that CloseLead closed, and that a check has since proved.
func (s Findings) ReopenLeads(ctx context.Context, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	return s.db.write(ctx, func(tx *transaction) error {
		return tx.exec(`UPDATE findings SET state = 'open' WHERE id IN (SELECT value FROM json_each(?))
			AND state = 'dismissed' AND NOT judged AND confidence > ?`, idList(ids), mostSureOfALead)
	})
}
