// Package rustexpr holds what the emitters of Rust share.
package rustexpr

// Integers are the integer ops on public values, one for each result, which is then wrapped to its width.
// $a and $b are the operands as signed, $x and $y as unsigned, and $w is their width.
var Integers = map[string][]string{
	"addi": {"$a.wrapping_add($b)"}, "subi": {"$a.wrapping_sub($b)"}, "muli": {"$a.wrapping_mul($b)"},
	"andi": {"$a & $b"}, "ori": {"$a | $b"}, "xori": {"$a ^ $b"},
	"divsi": {"$a.wrapping_div($b)"}, "remsi": {"$a.wrapping_rem($b)"},
	"divui": {"$x.div_euclid($y) as i64"}, "remui": {"$x.rem_euclid($y) as i64"}, "ceildivui": {"$x.div_ceil($y) as i64"},
	"ceildivsi":  {"$a.wrapping_div($b) + ($a.wrapping_rem($b) != 0 && ($a ^ $b) >= 0) as i64"},
	"floordivsi": {"$a.wrapping_div($b) - ($a.wrapping_rem($b) != 0 && ($a ^ $b) < 0) as i64"},
	"shli":       {"$a.checked_shl($y.min(64) as u32).unwrap_or(0)"},
	"shrui":      {"$x.checked_shr($y.min(64) as u32).unwrap_or(0) as i64"},
	"shrsi":      {"$a >> $y.min(63)"},
	"maxsi":      {"$a.max($b)"}, "minsi": {"$a.min($b)"}, "maxui": {"$x.max($y) as i64"}, "minui": {"$x.min($y) as i64"},
	"extsi": {"$a"}, "trunci": {"$a"}, "index_cast": {"$a"}, "bitcast": {"$a"}, "extui": {"$x as i64"}, "index_castui": {"$x as i64"},
	"eq": {"($a == $b) as i64"}, "slt": {"($a < $b) as i64"}, "sle": {"($a <= $b) as i64"}, "ult": {"($x < $y) as i64"}, "ule": {"($x <= $y) as i64"},
	"ne": {"($a != $b) as i64"}, "sgt": {"($a > $b) as i64"}, "sge": {"($a >= $b) as i64"}, "ugt": {"($x > $y) as i64"}, "uge": {"($x >= $y) as i64"},
	"addui_extended": {"$a.wrapping_add($b)", "(($x as u128 + $y as u128) >> $w) as i64"},
	"subui_extended": {"$a.wrapping_sub($b)", "($x < $y) as i64"},
	"mulsi_extended": {"$a.wrapping_mul($b)", "(($a as i128 * $b as i128) >> $w) as i64"},
	"mului_extended": {"$a.wrapping_mul($b)", "(($x as u128 * $y as u128) >> $w) as i64"},
	"absi":           {"$a.wrapping_abs()"}, "sign": {"$a.signum()"}, "ctpop": {"$x.count_ones() as i64"},
	"ipowi": {"if $b < 0 && $a.unsigned_abs() > 1 { 0 } else { (0..64).rev().fold(1i64, |p, k| p.wrapping_mul(p).wrapping_mul(if $b >> k & 1 == 1 { $a } else { 1 })) }"},
	"ctlz":  {"$x.leading_zeros() as i64 + $w - 64"}, "cttz": {"$x.trailing_zeros().min($w) as i64"},
}
