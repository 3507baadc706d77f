// An instruction of your own: the dot product of two vectors of four signed bytes.
//
// `start` is high for one cycle, with the operands and the instruction's `number`. From any later
// cycle until the next `start`, `done` is high and `result` holds the answer.
module custom_instructions (
    input  logic        clk,
    input  logic        reset,
    input  logic        start,
    input  logic [ 6:0] number,
    input  logic [31:0] a,
    input  logic [31:0] b,
    output logic        done,
    output logic [31:0] result
);
  function automatic signed [17:0] product(input signed [7:0] x, input signed [7:0] y);
    product = x * y;
  endfunction

  logic signed [17:0] sum;
  always_ff @(posedge clk)
    if (start)
      sum <= product(a[7:0], b[7:0]) + product(a[15:8], b[15:8]) + product(a[23:16], b[23:16]) + product(a[31:24], b[31:24]);

  assign done = 1;
  assign result = {{14{sum[17]}}, sum};
endmodule
