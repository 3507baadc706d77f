// IEEE single precision with denormals, rounding to nearest even. Each result comes in the cycle after `start`.
//
// All arithmetic is one fused x * y + z. The first stage adds exactly in a window of 77 bits, in which z
// starts at the top and moves down, x * y is at bits 50 to 3, and bit 0 stands for all that fell off. The
// second stage normalises and rounds. An instruction has two operands, so HOLD supplies the third.
`include "parameters.svh"

module float_unit (
    input  logic        clk,
    input  logic        start,
    input  logic [ 6:0] operation,
    input  logic [31:0] a,
    input  logic [31:0] b,
    // `result` is wanted. At other times a simulator need not work it out.
    input  logic        pending,
    output logic [31:0] result
);
  localparam [31:0] ONE = 32'h3f800000, MINUS_ZERO = 32'h80000000, NAN = 32'h7fc00000;
  localparam [30:0] INFINITY = 31'h7f800000;
  // With this exponent, the window's top 32 bits are an integer.
  localparam [8:0] INTEGER_EXPONENT = 158;

  function automatic [8:0] exponent_of(input [31:0] x);
    exponent_of = x[30:23] == 0 ? 9'd1 : {1'b0, x[30:23]};
  endfunction
  function automatic [23:0] digits_of(input [31:0] x);
    digits_of = {x[30:23] != 0, x[22:0]};
  endfunction
  function automatic is_zero(input [31:0] x);
    is_zero = x[30:0] == 0;
  endfunction
  function automatic is_infinite(input [31:0] x);
    is_infinite = x[30:0] == INFINITY;
  endfunction
  function automatic is_nan(input [31:0] x);
    is_nan = &x[30:23] && x[22:0] != 0;
  endfunction

  // One bit each for unordered, less, greater and equal.
  function automatic [3:0] relation(input [31:0] x, input [31:0] y);
    if (is_nan(x) || is_nan(y)) relation = 4'b1000;
    else if (x == y || is_zero(x) && is_zero(y)) relation = 4'b0001;
    else if (x[31] != y[31] ? x[31] : (x[30:0] < y[30:0]) != x[31]) relation = 4'b0100;
    else relation = 4'b0010;
  endfunction

  // What the first stage leaves: {is_integer, sign, exponent of the window's top bit, window}.
  function automatic [87:0] first_stage(input [6:0] op, input [31:0] first, input [31:0] second, input [31:0] third);
    logic [31:0] x, y, z, size;
    logic [9:0] product_exponent;
    logic [8:0] exponent, shift;
    logic [47:0] product;
    logic [100:0] moved;
    logic [76:0] addend, placed;
    logic [77:0] sum;
    logic is_sum, to_integer, product_sign, subtracts, is_infinite_product, is_negative, sign;

    is_sum = op == `FLOAT_ADD || op == `FLOAT_SUBTRACT;
    to_integer = op == `FLOAT_TO_INTEGER;
    x = to_integer ? 32'b0 : first;
    y = is_sum || to_integer ? ONE : second;
    z = to_integer ? first : is_sum ? second ^ {op == `FLOAT_SUBTRACT, 31'b0} : op == `FLOAT_MULTIPLY ? MINUS_ZERO : third;

    product = {24'b0, digits_of(x)} * {24'b0, digits_of(y)};
    product_sign = x[31] ^ y[31];
    product_exponent = {1'b0, exponent_of(x)} + {1'b0, exponent_of(y)} - 10'd100;
    // Where z is far the larger, the product counts only as something below the rounding bit, as it is there.
    if (to_integer) exponent = INTEGER_EXPONENT;
    else if (is_zero(x) || is_zero(y) || product_exponent[9] || product_exponent[8:0] < exponent_of(z)) exponent = exponent_of(z);
    else exponent = product_exponent[8:0];
    shift = exponent - exponent_of(z);
    moved = {digits_of(z), 77'b0} >> (shift > 76 ? 7'd76 : shift[6:0]);
    addend = {moved[100:25], moved[24:0] != 0};
    placed = {26'b0, product, 3'b0};
    subtracts = product_sign != z[31];
    sum = {1'b0, addend} + ({1'b0, placed} ^ {78{subtracts}}) + {77'b0, subtracts};
    first_stage = {to_integer, z[31] ^ sum[77], exponent, sum[77] ? {26'b0, placed[50:0] - addend[50:0]} : sum[76:0]};
    // An exact zero is negative only if both parts are.
    if (subtracts && addend == placed) first_stage[86] = 0;

    is_infinite_product = is_infinite(x) || is_infinite(y);
    is_negative = op == `FLOAT_FROM_SIGNED && first[31];
    size = is_negative ? -first : first;
    sign = is_infinite_product ? product_sign : z[31];
    if (op >= `FLOAT_COMPARE) first_stage = {2'b10, exponent, 31'b0, (relation(first, second) & op[3:0]) != 0, 45'b0};
    else if (op == `FLOAT_FROM_SIGNED || op == `FLOAT_FROM_UNSIGNED) first_stage = {1'b0, is_negative, INTEGER_EXPONENT, size, 45'b0};
    else if (is_nan(x) || is_nan(y) || is_nan(z) ||
             is_infinite_product && (is_zero(x) || is_zero(y) || is_infinite(z) && subtracts))
      first_stage = {2'b10, exponent, NAN, 45'b0};
    else if (is_infinite_product || is_infinite(z)) first_stage = {2'b10, exponent, sign, INFINITY, 45'b0};
  endfunction

  // In two levels, which keeps the logic shallow.
  function automatic [6:0] leading_zeros(input [79:0] bits);
    logic [2:0] in_group;
    leading_zeros = 80;
    for (int group = 9; group >= 0; group--) begin
      in_group = 7;
      for (int place = 6; place >= 0; place--) if (bits[79-group*8-place]) in_group = 3'(place);
      if (bits[79-group*8-:8] != 0) leading_zeros = {4'(group), in_group};
    end
  endfunction

  function automatic [31:0] second_stage(input is_integer, input sign, input [8:0] exponent, input [76:0] window);
    logic [6:0] zeros;
    logic is_denormal;
    logic [76:0] normal;
    logic [8:0] field;
    logic [31:0] size;

    zeros = leading_zeros({window, 3'b0});
    is_denormal = {2'b0, zeros} >= exponent;
    normal = window << (is_denormal ? exponent[6:0] - 7'd1 : zeros);
    field = is_denormal || window == 0 ? 9'd0 : exponent - {2'b0, zeros};
    // A carry out of the fraction goes into the exponent, as it should.
    size = {field, normal[75:53]} + {31'b0, normal[52] && (normal[53] || normal[51:0] != 0)};
    if (is_integer) second_stage = sign ? -window[76:45] : window[76:45];
    else second_stage = {sign, field >= 255 ? INFINITY : size[30:0]};
  endfunction

  logic [31:0] held;
  logic [87:0] between;

  always_ff @(posedge clk)
    if (start) begin
      if (operation == `FLOAT_HOLD) held <= a;
      between <= first_stage(operation, a, b, held);
    end

  always_comb
    if (pending) result = second_stage(between[87], between[86], between[85:77], between[76:0]);
    else result = 'x;
endmodule
