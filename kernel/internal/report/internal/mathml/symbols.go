package mathml

import (
	"slices"
	"strings"
)

// Each table is a command's name and its text, in turn.
const (
	letters = `alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ iota ι kappa κ lambda λ mu μ nu ν xi ξ pi π rho ρ
		sigma σ tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω ell ℓ partial ∂`
	upright = `Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Phi Φ Psi Ψ Omega Ω infty ∞ nabla ∇ emptyset ∅ top ⊤ bot ⊥
		dots … ldots … cdots ⋯ vdots ⋮ ddots ⋱ % % _ _ # # $ $`
	operators = `cdot ⋅ times × div ÷ pm ± mp ∓ circ ∘ ast ∗ star ⋆ oplus ⊕ otimes ⊗ odot ⊙ le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ ll ≪ gg ≫
		approx ≈ sim ∼ simeq ≃ equiv ≡ cong ≅ propto ∝ in ∈ notin ∉ subset ⊂ subseteq ⊆ cup ∪ cap ∩ setminus ∖ mid ∣ to → rightarrow →
		gets ← leftarrow ← mapsto ↦ Rightarrow ⇒ implies ⟹ iff ⟺ forall ∀ exists ∃ neg ¬ land ∧ wedge ∧ lor ∨ vee ∨ bmod mod mod mod int ∫`
	fences    = `{ { } } | ‖ lVert ‖ rVert ‖ lvert | rvert | langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉`
	limits    = `sum ∑ prod ∏ bigoplus ⨁ max max min min lim lim`
	accents   = `hat ^ bar ¯ overline ¯ tilde ~ vec → dot ˙`
	spaces    = `, 0.17em : 0.22em ; 0.28em ! 0 quad 1em qquad 2em`
	functions = `log ln lg exp sin cos tan tanh gcd deg det dim Pr`
)

func lookup(table, name string) string {
	for pair := range slices.Chunk(strings.Fields(table), 2) {
		if pair[0] == name {
			return pair[1]
		}
	}
	return ""
}

func (p *parser) symbol(name string) string {
	for _, kind := range [][2]string{{letters, "mi"}, {upright, `mi mathvariant="normal"`}, {operators, "mo"},
		{fences, `mo stretchy="false"`}, {limits, `mo movablelimits="true"`}} {
		if text := lookup(kind[0], name); text != "" {
			return tag(kind[1], text)
		}
	}
	switch accent, width := lookup(accents, name), lookup(spaces, name); {
	case accent != "":
		return tag(`mover accent="true"`, p.atom(), tag("mo", accent))
	case width != "":
		return space(width)
	case name == " ":
		return space("0.3em")
	case slices.Contains(strings.Fields(functions), name):
		return tag(`mo lspace="0" rspace="0.17em"`, name)
	}
	p.failed = true
	return ""
}
