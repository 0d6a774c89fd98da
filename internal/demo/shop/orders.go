package shop

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

type order struct {
	ID      int     `json:"id"`
	Owner   string  `json:"owner"`
	Item    string  `json:"item"`
	Total   float64 `json:"total"`
	Address string  `json:"ship_to"`
}

func orders() []order {
	return []order{
		{ID: 1041, Owner: "alice", Item: "Dynamic rope, 60 m", Total: 189, Address: "4 Crag Lane, Ashby"},
		{ID: 1042, Owner: "bob", Item: "Harness, size M", Total: 74.5, Address: "19 Scree Road, Dunmore"},
		{ID: 1043, Owner: "bob", Item: "Chalk bag", Total: 18, Address: "19 Scree Road, Dunmore"},
	}
}

func (s *Shop) listOrders(w http.ResponseWriter, _ *http.Request, user string) {
	writeJSON(w, http.StatusOK, slices.DeleteFunc(orders(), func(o order) bool { return o.Owner != user }))
}

// order has the main flaw: it never asks whose order it is.
func (s *Shop) order(w http.ResponseWriter, r *http.Request, user string) {
	if _, err := strconv.Atoi(r.PathValue("id")); err != nil && !s.hardened {
		// Flaw: the error shows the server's code.
		http.Error(w, fmt.Sprintf(`Traceback (most recent call last):
  File "/srv/shop/orders.py", line 31, in get_order
    order = Order.get(int(order_id))
ValueError: invalid literal for int() with base 10: %q`, r.PathValue("id")), http.StatusInternalServerError)
		return
	}
	if o, found := s.find(w, r, user); found {
		writeJSON(w, http.StatusOK, o)
	}
}

// invoice has a flaw: it asks for no login.
func (s *Shop) invoice(w http.ResponseWriter, r *http.Request) {
	show := func(w http.ResponseWriter, r *http.Request, user string) {
		if o, found := s.find(w, r, user); found {
			email := o.Owner + "@customers.example"
			writeJSON(w, http.StatusOK, object{"invoice": o.ID, "customer": o.Owner, "email": email, "due": o.Total})
		}
	}
	if s.hardened {
		s.loggedIn(show)(w, r)
	} else {
		show(w, r, "")
	}
}

// find returns the order that a request names, or answers that there is none.
func (s *Shop) find(w http.ResponseWriter, r *http.Request, user string) (order, bool) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	for _, o := range orders() {
		if o.ID == id && (o.Owner == user || !s.hardened) {
			return o, true
		}
	}
	writeJSON(w, http.StatusNotFound, object{"error": "no such order"})
	return order{}, false
}
