package burpapi

import "time"

// SetPatience spares a test the wait for a ping that gets no answer.
func (c *Client) SetPatience(d time.Duration) { c.sole.patience = d }
