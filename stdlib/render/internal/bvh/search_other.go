//go:build !amd64

package bvh

func (t *Tree) search(q *query) { t.searchPortably(q) }
