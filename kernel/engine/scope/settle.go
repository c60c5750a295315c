package scope

import (
	"fmt"
	"go/ast"
	"maps"
	"slices"

	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// UntilItCompiles is in the notice about a function whose body is broken.
const UntilItCompiles = "cannot be called until it compiles again"

// A settling brings earlier declarations into line with names that have changed.
type settling struct {
	catalog *Catalog
	world   *World
	changed source.Set
	// fresh are the cell's own declarations. Their faults are the cell's, unless it is lenient.
	fresh   []*part
	lenient bool
	notices source.Errors
}

// settle checks all that the changed names affect, until every type has its family and every
// declaration that remains has a valid head. It returns nil if no declaration is affected.
func (s *settling) settle(withBodies bool, extra []*part) (*Checked, error) {
	for {
		earlier := s.affected(withBodies)
		if len(earlier)+len(s.fresh) == 0 {
			return nil, nil
		}
		for _, p := range s.fresh {
			p.body = withBodies
		}
		checked, err := s.catalog.check(s.world, slices.Concat(earlier, s.fresh, extra))
		if err != nil {
			return nil, err
		}
		for _, p := range s.fresh {
			s.world.store(p.stored())
		}
		if s.dropHeadless(checked, earlier) {
			continue
		}
		if faults := checked.faults(s.fresh...); faults != nil && (!s.lenient || slices.ContainsFunc(s.fresh, failsInHead)) {
			return nil, faults
		}
		if checked.assignFamilies(s.world) {
			continue
		}
		if withBodies {
			s.markBroken(checked, slices.Concat(earlier, s.fresh))
		}
		return checked, nil
	}
}

// affected returns the earlier declarations to check again. A type comes with all its methods.
func (s *settling) affected(withBodies bool) []*part {
	names, methods := maps.Clone(s.world.affectedBy(s.changed)), s.world.methods()
	for name := range maps.Clone(names) {
		for _, method := range methods[name] {
			names[method] = true
		}
	}
	seen := map[*source.Decl]bool{nil: true}
	for _, p := range s.fresh {
		for _, name := range p.decl.Names {
			seen[s.world.Decls[name]] = true
		}
	}
	var parts []*part
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if decl := s.world.Decls[name]; !seen[decl] {
			seen[decl] = true
			parts = append(parts, &part{text: decl.Text, decl: decl, body: withBodies})
		}
	}
	return parts
}

func failsInHead(p *part) bool {
	function, ok := p.node.(*ast.FuncDecl)
	for _, err := range p.errors {
		if !ok || err.Pos < function.Body.Pos() {
			return true
		}
	}
	return false
}

// dropHeadless removes the declarations to which no meaning can be given any more.
func (s *settling) dropHeadless(checked *Checked, earlier []*part) (dropped bool) {
	for _, p := range earlier {
		if !failsInHead(p) {
			continue
		}
		dropped = true
		s.notify(p, "%s is removed, since it does not fit the new definitions: %s", checked.faults(p)[0].Message)
		for _, name := range p.decl.Names {
			s.changed[name] = true
			if p.decl.Kind == source.Method {
				s.changed[s.world.ownerOf(p.decl)] = true
			}
			s.world.undeclare(name)
		}
	}
	return dropped
}

func (s *settling) markBroken(checked *Checked, parts []*part) {
	for _, p := range parts {
		if len(p.decl.Names) == 0 {
			continue
		}
		name := p.decl.Names[0]
		_, wasBroken := s.world.Broken[name]
		delete(s.world.Broken, name)
		if len(p.errors) == 0 {
			for mentioned := range p.decl.Mentions {
				if p.resists && s.changed[mentioned+source.Shadow] {
					s.notify(p, "%s goes on using the earlier %s, since it does not compile with the variable", mentioned)
				}
			}
			continue
		}
		s.world.Broken[name] = checked.faults(p)[0].Message
		switch {
		case wasBroken || p.own:
		case IsLiteral(name):
			s.notify(p, "%s goes on using the earlier definitions, since it does not compile with the new ones: %s", s.world.Broken[name])
		default:
			s.notify(p, "%s "+UntilItCompiles+": %s", s.world.Broken[name])
		}
	}
}

func (s *settling) notify(p *part, format, reason string) {
	name := p.decl.Names[0]
	if IsLiteral(name) {
		owner := s.world.owners[name]
		if s.world.Variables[owner] == "" || s.changed[name] {
			return // nothing holds it, or the cell has only just written it
		}
		name = "the function in " + owner
	}
	s.notices = append(s.notices, source.Error{Position: p.decl.Position, Message: fmt.Sprintf(format, source.StripSuffixes(name), reason)})
}

// reconcile returns the change that makes the declarations of w, which it alters, agree with the
// changed names.
func (c *Catalog) reconcile(w *World, changed source.Set) (*Change, error) {
	s := &settling{catalog: c, world: w, changed: changed}
	bodies, err := s.settle(true, nil)
	return &Change{World: w, Bodies: bodies, Notices: s.notices}, err
}

// Restore returns the change that brings back a snapshot.
func (c *Catalog) Restore(snapshot Snapshot) (*Change, error) {
	w, changed := NewWorld(), source.Set{}
	maps.Copy(w.Imports, snapshot.Imports)
	for _, text := range snapshot.Decls {
		decl, err := source.NewDecl(text)
		if err != nil {
			return nil, err
		}
		w.store(decl)
		changed[decl.Names[0]] = true
	}
	return c.reconcile(w, changed)
}

// Reset returns the change that removes all that w declares and imports.
func (c *Catalog) Reset(w *World) *Change {
	empty := NewWorld()
	empty.families = w.families
	return &Change{World: empty}
}
